"""rMATS event tables. An event becomes two features: its inclusion and its skipping reads."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.cells import numbers
from isoshift.inputs.count_tables.rows import (
    FORM_COLUMNS,
    PIECE_BYTES,
    CountRows,
    Form,
    checked,
    require_columns,
    words_in,
)
from isoshift.inputs.tables import read_pieces
from isoshift_schemas.errors import IsoshiftError

LABELS = ["id", "geneid", "chr", "strand"]
COUNTS = {"inclusion": "ijc", "skipping": "sjc"}
OLDER_NAMES = {f"{form}c_sample_{n}": f"{form}jc_sample_{n}" for form in "is" for n in "12"}
# The column that only one kind has, and the columns that bound what is included or skipped.
KINDS = {
    "SE": ("exonstart_0base", "exonstart_0base", "exonend"),
    "MXE": ("1stexonstart_0base", "1stexonstart_0base", "2ndexonend"),
    "RI": ("riexonstart_0base", "upstreamee", "downstreames"),
}
MOVED_SITE = ["longexonstart_0base", "longexonend", "shortes", "shortee", "flankinges"]
UPSTREAM, DOWNSTREAM = ["upstreames", "upstreamee"], ["downstreames", "downstreamee"]
FLANKING = ["flankinges", "flankingee"]
# The columns that bound the exons of the inclusion form, and those of the skipping form.
EXONS = {
    "SE": ([*UPSTREAM, "exonstart_0base", "exonend", *DOWNSTREAM], UPSTREAM + DOWNSTREAM),
    "MXE": tuple(
        [*UPSTREAM, f"{own}exonstart_0base", f"{own}exonend", *DOWNSTREAM] for own in ("1st", "2nd")
    ),
    "RI": ([UPSTREAM[0], DOWNSTREAM[1]], UPSTREAM + DOWNSTREAM),
    "": (MOVED_SITE[:2] + FLANKING, MOVED_SITE[2:4] + FLANKING),
}
KNOWN = [*LABELS, "genesymbol", *OLDER_NAMES, *OLDER_NAMES.values(), *MOVED_SITE]
KNOWN += [name for names in KINDS.values() for name in names]
KNOWN += [name for forms in EXONS.values() for names in forms for name in names]
REMEDY = "give the tables named like SE.MATS.JC.txt"


def recognises(lines: list[str]) -> bool:
    return not words_in(lines).isdisjoint({"ijc_sample_1", "ic_sample_1", "upstreames", "shortes"})


def read(path: UPath, name: str) -> Iterator[CountRows]:
    pieces = read_pieces(path, KNOWN, piece_bytes=PIECE_BYTES, repeatable=["id"])
    return checked(_forms((piece for piece in pieces if len(piece)), path), path, Form.EVENTS)


def _forms(
    pieces: Iterator[pd.DataFrame], path: UPath
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    sizes: dict[str, int] = {}
    for piece in pieces:
        piece = piece.rename(columns=OLDER_NAMES)
        require_columns(piece, [*LABELS, "ijc_sample_1", "sjc_sample_1"], path, REMEDY)
        # A run on one group leaves the other's columns empty.
        sizes = sizes or {
            group: cell.count(",") + 1
            for group in "12"
            if (cell := piece.iloc[0].get(f"ijc_sample_{group}", "")) not in ("", "NA")
        }
        kind, start, end = _events(piece, path)
        events = piece[["strand"]].assign(
            gene_id=piece["geneid"].str.strip('"'),
            gene_name=piece["genesymbol"].str.strip('"') if "genesymbol" in piece else "",
            chrom=piece["chr"],
            start=start + 1,
            end=end,
        )
        exons = _exons(piece, kind if isinstance(kind, str) else "", path)
        for (form, prefix), own in zip(COUNTS.items(), exons, strict=True):
            counts = {
                f"SAMPLE_{group}_{number}": column
                for group, size in sizes.items()
                for number, column in enumerate(
                    _replicates(piece, f"{prefix}_sample_{group}", size, path), start=1
                )
            }
            labels = kind + "_" + piece["id"] + f"_{form}"
            yield (
                events.assign(feature_id=labels, **dict(zip(FORM_COLUMNS, own.T, strict=True))),
                pd.DataFrame(counts),
            )


def _events(piece: pd.DataFrame, path: UPath) -> tuple[pd.Series | str, np.ndarray, np.ndarray]:
    """Each event's kind, and the 0-based stretch in which its two forms differ."""
    kind = next((kind for kind, names in KINDS.items() if names[0] in piece), None)
    names = KINDS[kind][1:] if kind else MOVED_SITE
    require_columns(piece, names, path, REMEDY)
    places = [numbers(piece[name], path) for name in names]
    if kind:
        return kind, places[0], places[1]
    # A5SS and A3SS tables have the same columns, and differ in where the flanking exon lies.
    long_start, long_end, short_start, short_end, flank = places
    is_right = flank > long_start
    is_donor = pd.Series(is_right == (piece["strand"] == "+"), piece.index)
    moves_end = long_end > short_end
    start = np.where(moves_end, short_end, long_start)
    return (
        is_donor.map({True: "A5SS", False: "A3SS"}),
        start,
        np.where(moves_end, long_end, short_start),
    )


def _exons(piece: pd.DataFrame, kind: str, path: UPath) -> np.ndarray:
    """(form, event, bound) as in `FORM_COLUMNS`. All are 0 where the table gives no sound ones."""
    bounds = np.zeros((len(COUNTS), len(piece), len(FORM_COLUMNS)), np.int64)
    if any(name not in piece for names in EXONS[kind] for name in names):
        return bounds
    is_sound = np.ones(len(piece), bool)
    for own, names in zip(bounds, EXONS[kind], strict=True):
        places = np.sort(np.column_stack([numbers(piece[name], path) for name in names]))
        is_sound &= (np.diff(places, prepend=-1, append=2**31) > 0).all(axis=1)
        own[:, : len(names)] = np.nan_to_num(places).clip(0, 2**31) + [1, 0] * (len(names) // 2)
    if kind == "MXE":
        # rMATS counts the 5' exon as included.
        bounds = np.where((piece["strand"] == "-").to_numpy(bool)[:, None], bounds[::-1], bounds)
    return bounds * is_sound[:, None]


def _replicates(piece: pd.DataFrame, name: str, size: int, path: UPath) -> list[pd.Series]:
    require_columns(piece, [name], path, REMEDY)
    cells = pc.split_pattern(pa.array(piece[name]), ",")
    if (odd := np.array(pc.list_value_length(cells)) != size).any():
        line = piece.index[odd][0]
        raise IsoshiftError(
            f"{path}, line {line}: {piece[name][line]!r} in column {name.upper()} is not {size} "
            "counts; give the table as rMATS wrote it, since spreadsheets drop its commas"
        )
    return [pc.list_element(cells, n).to_pandas().set_axis(piece.index) for n in range(size)]
