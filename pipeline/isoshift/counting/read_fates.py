"""Where each sample's reads went."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting.geometry import geometry
from isoshift.counting.strandedness import infer_strandedness
from isoshift.counting.tallies import SUMMARY, read_tally, tally_path
from isoshift.results.tables import write_table
from isoshift_cluster.storage import for_each_file
from isoshift_schemas.counting_tables import FATES, READ_FATES
from isoshift_schemas.cube import STRANDEDNESS
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

FATES_HEADER = rb"\Asample\tstrandedness\tsense_share\t.*\tcounted\n"
FATE_NAMES = [fate.name for fate in FATES]
JUNCTIONS_TO_JUDGE = 5
LEAST_KNOWN_SHARE = 0.05


def gather_fates(
    tallies: UPath, sample_keys: Mapping[str, list[str]], annotation: UPath
) -> pd.DataFrame:
    """The declared table, from each sample's tallies."""
    owners = [sample for sample, keys in sample_keys.items() for _ in keys]
    paths = [tally_path(tallies, key) for keys in sample_keys.values() for key in keys]
    found = for_each_file(lambda path: read_tally(path, ["summary", "fragments"]), paths)
    files, fragments = (
        pd.DataFrame(np.array([own[name] for own in found]), owners, columns).groupby(
            level=0, sort=False
        )
        for name, columns in (("summary", SUMMARY), ("fragments", None))
    )
    sums, kinds = files.sum(), files["strandedness"]
    # A sample whose files differ is no more stranded than the least of them.
    strandedness = np.array(STRANDEDNESS)[kinds.first().where(kinds.nunique() == 1, 0)]
    passed = sums[["outside_genes", "wrong_strand", "counted"]].sum(axis=1)
    sums = sums.join(geometry(sums, passed, fragments.sum().to_numpy()))
    fates = sums.assign(
        sample=sums.index,
        strandedness=strandedness,
        sense_share=sums["sense"] / (sums["sense"] + sums["antisense"]),
        records=sums[FATE_NAMES].sum(axis=1),
    ).reset_index(drop=True)
    _check(fates, annotation)
    return fates[[column.name for column in READ_FATES.columns]]


def fates_path(cube: UPath) -> UPath:
    prefix = "" if cube.name == "cube.zarr" else cube.name.removesuffix(".zarr") + "."
    return cube.with_name(prefix + READ_FATES.file_name)


def write_fates(fates: pd.DataFrame, cube: UPath) -> None:
    write_table(fates, replace(READ_FATES, file_name=fates_path(cube).name), cube.parent)


def log_fates(fates: pd.DataFrame) -> None:
    totals = fates[FATE_NAMES].sum().sort_values(ascending=False)
    shares = ", ".join(
        f"{count / totals.sum():.1%} {name.replace('_', ' ')}"
        for name, count in totals[totals > 0].items()
    )
    kinds = ", ".join(f"{n} {kind}" for kind, n in fates["strandedness"].value_counts().items())
    log.info("%s reads: %s. Libraries: %s", f"{totals.sum():,}", shares, kinds)


def _check(fates: pd.DataFrame, annotation: UPath) -> None:
    if not fates["counted"].any():
        raise IsoshiftError(
            f"{annotation}: no usable reads, as none of any sample lies in one of its genes; "
            "check the genome build and --strandedness"
        )
    firm, known = fates["firm_junctions"], fates["on_known_sites"]
    if firm.max() >= JUNCTIONS_TO_JUDGE and known.sum() < LEAST_KNOWN_SHARE * firm.sum():
        worst = firm.idxmax()
        raise IsoshiftError(
            f"{annotation}: its splice sites fit {known[worst]:,} of the {firm[worst]:,} junctions "
            f"that sample {fates['sample'][worst]!r} has in its genes, so it is of another genome "
            "build; use the annotation of the genome that the reads were aligned to"
        )
    inferred = list(map(infer_strandedness, fates["sense"], fates["antisense"]))
    stranded = fates["strandedness"] != "unstranded"
    doubts = {
        "no read in any gene; check its alignment, or drop it": fates["counted"] == 0,
        "reads that do not bear out the declared strandedness; try auto": (
            stranded & (fates["strandedness"] != inferred)
        ),
    }
    for doubt, applies in doubts.items():
        if applies.any():
            others = f" (like {applies.sum() - 1} more)" if applies.sum() > 1 else ""
            log.warning("sample %s%s has %s", fates["sample"][applies].iloc[0], others, doubt)
