"""Matching the contigs of alignment files with the annotation's."""

import logging
import re
from collections import Counter
from collections.abc import Hashable, Mapping
from functools import cache
from typing import TypeAlias

import pandas as pd
from upath import UPath

from isoshift.inputs.annotation_lines import declared_lengths
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

Contigs: TypeAlias = tuple[tuple[str, int], ...]

HUMAN = [*map(str, range(1, 23)), "x", "y"]
MOUSE = [*map(str, range(1, 20)), "x", "y"]
ALIASES = {
    **{f"nc_{number:06}": name for number, name in enumerate(HUMAN, start=1)},
    **{f"nc_{number:06}": name for number, name in enumerate(MOUSE, start=67)},
    **dict.fromkeys(["m", "mito", "nc_012920", "nc_005089"], "mt"),
}


def plain_name(contig: str) -> str:
    """What `chr1`, `1` and `NC_000001.11` share; or `chrUn_GL000220v1` and `GL000220.1`."""
    name = contig.lower()
    if scaffold := re.fullmatch(r"(?:chr\w+?_)?([a-z]{2}\d{6})(?:[.v]\d+)?(?:_[a-z]+)?", name):
        return scaffold[1]
    name = re.sub(r"^(nc_\d+)\.\d+$", r"\1", name).removeprefix("chr")
    return ALIASES.get(name, name)


def match_contigs(own: list[str], annotated: list[str]) -> list[str | None]:
    """The annotation's name for each of a file's contigs."""
    exact = set(own).intersection(annotated)
    wanting, spare = (
        {name: plain_name(name) for name in names if name not in exact}
        for names in (own, annotated)
    )
    aliases = _paired(wanting, spare)
    return [name if name in exact else aliases.get(name) for name in own]


def _paired(ours: Mapping[str, Hashable], theirs: Mapping[str, Hashable]) -> dict[str, str]:
    """Their name for each of ours with the same trait, where no other contig has that trait."""
    our_uses, their_uses = Counter(ours.values()), Counter(theirs.values())
    by_trait = {trait: name for name, trait in theirs.items()}
    return {
        name: by_trait[trait]
        for name, trait in ours.items()
        if our_uses[trait] == their_uses[trait] == 1
    }


def match_by_length(
    contigs: Contigs, names: list[str | None], accessions: Mapping[str, int]
) -> list[str | None]:
    """RefSeq names chromosomes by accession, and only their lengths say which is which."""
    taken = set(names)
    wanting = {own: size for (own, size), name in zip(contigs, names, strict=True) if not name}
    found = _paired(wanting, {name: size for name, size in accessions.items() if name not in taken})
    return [name or found.get(own) for (own, _), name in zip(contigs, names, strict=True)]


def reconcile(
    examples: Mapping[Contigs, UPath], exons: pd.DataFrame, annotation: UPath
) -> tuple[list[list[str | None]], dict[str, int]]:
    """Match each distinct contig list, given with a file that has it. Also returns the lengths."""
    last_exons = exons.groupby("chrom", observed=True)["start"].max().to_dict()
    accessions = {name for name in last_exons if name.startswith("NC_")}
    stated = cache(lambda: declared_lengths(annotation))
    last_genes = cache(
        lambda: exons.groupby(["chrom", "gene_id"])["start"].min().groupby("chrom").max()
    )
    matches = []
    lengths: dict[str, int] = {}
    witnesses: dict[str, UPath] = {}
    for contigs, path in examples.items():
        names = match_contigs([name for name, _ in contigs], list(last_exons))
        if accessions.difference(names):
            sizes = {name: size for name, size in stated().items() if name in accessions}
            names = match_by_length(contigs, names, sizes)
        if not any(names):
            raise _nothing_in_common(path, contigs, exons, annotation)
        for name, (own_name, length) in zip(names, contigs, strict=True):
            if name is None:
                continue
            # A gene across the origin of a circular contig may end past its length.
            if last_exons[name] > length and (last := last_genes()[name]) > length:
                raise IsoshiftError(
                    f"{path}: {own_name} has {length:,} bases, but {annotation} has a gene at "
                    f"{last:,}; use the annotation of the same genome build"
                )
            # Builds that are otherwise alike have mitochondria of different lengths.
            if lengths.get(name, length) != length and plain_name(name) != "mt":
                raise IsoshiftError(
                    f"{path}: {own_name} has {length:,} bases, but {lengths[name]:,} in "
                    f"{witnesses[name]}; align all samples to one genome build"
                )
            lengths[name], witnesses[name] = max(length, lengths.get(name, 0)), path
        _warn_of_absent(path, set(last_exons).difference(names), exons)
        matches.append(names)
    return matches, lengths


def _nothing_in_common(
    path: UPath, contigs: Contigs, exons: pd.DataFrame, annotation: UPath
) -> IsoshiftError:
    if not contigs:
        return IsoshiftError(f"{path}: no contigs, so no aligned reads; align it to the genome")
    transcripts = {name.partition(".")[0] for name in exons["transcript_id"].unique()}
    if any(re.split(r"[.|]", name)[0] in transcripts for name, _ in contigs):
        return IsoshiftError(
            f"{path}: aligned to the transcriptome, as its contigs are transcripts; "
            "give the alignments to the genome"
        )
    return IsoshiftError(
        f"{path}: no contig in common with {annotation} ({contigs[0][0]} against "
        f"{exons['chrom'].iloc[0]}); use the annotation of the genome that it was aligned to"
    )


def _warn_of_absent(path: UPath, absent: set[str], exons: pd.DataFrame) -> None:
    if absent:
        log.warning(
            "%s lacks %d of the annotation's contigs, such as %s; their %d genes get no reads",
            path,
            len(absent),
            min(absent),
            exons.loc[exons["chrom"].isin(absent), "gene_id"].nunique(),
        )
