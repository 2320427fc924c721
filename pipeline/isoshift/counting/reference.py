"""The genome that --reference names, and whether it is that of the annotation and the reads."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping

import pandas as pd

from isoshift.counting.contigs import match_by_length, match_contigs, plain_name
from isoshift.counting.junction_owners import introns_of
from isoshift.cube.store import Cube
from isoshift.inputs.genome import Contig, read_contigs
from isoshift_cluster.storage import Location, is_local, locate
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

SAMPLED_EXONS = 20_000
MOTIFS = {"GTAG", "GCAG", "ATAC", "CTAC", "CTGC", "GTAT"}
"""An intron's two ends, on either strand."""
LEAST_CANONICAL = 0.5
"""The right genome gives about 0.99, and any other about 0.02."""
REMEDY = "give the genome that the reads were aligned to"


class Reference:
    def __init__(self, location: Location) -> None:
        self.path = locate(location)
        if not is_local(self.path) or not self.path.is_file():
            raise IsoshiftError(f"{self.path}: no such local file; correct --reference")
        self._names: dict[str, str] = {}
        """By the file's name for a contig, the annotation's. Empty until it has been checked."""

    def contigs(self) -> Iterator[tuple[str, Contig]]:
        """Each one that has genes, with the annotation's name for it."""
        for contig in read_contigs(self.path):
            if contig.name in self._names:
                yield self._names[contig.name], contig

    def check_cube(self, cube: Cube) -> None:
        if self._names:
            return
        if cube.exons is not None:
            return self.check(cube.exons, cube.contig_lengths)
        rows = cube.windows[(cube.windows["start"] > 0) & (cube.windows["chrom"] != "")]
        if rows.empty:
            raise IsoshiftError(
                f"{cube.path}: its rows have no coordinates, so --reference has nothing to look "
                "up; drop it, or import the counts with --annotation"
            )
        introns = rows if cube.rows_are == "junctions" else rows[:0]
        self._match(rows, introns.iloc[:: 1 + len(introns) // SAMPLED_EXONS], {})

    def check(self, exons: pd.DataFrame, lengths: Mapping[str, int]) -> None:
        """`lengths` are those in the alignments' headers, under the annotation's names."""
        gene = pd.factorize(exons["gene_id"])[0]
        sample = exons[gene % (1 + len(exons) // SAMPLED_EXONS) == 0]
        introns = introns_of(sample).drop_duplicates(["chrom", "start", "end"])
        self._match(exons, introns, lengths)

    def _match(self, rows: pd.DataFrame, introns: pd.DataFrame, lengths: Mapping[str, int]) -> None:
        # A gene across the origin of a circular contig may have exons past its length.
        genes = rows.groupby(["chrom", "gene_id"], observed=True)["start"].min()
        last_genes = genes.groupby("chrom", observed=True).max().to_dict()
        sizes, motifs = self._survey(introns, lengths)
        own = list(sizes)
        names = match_by_length(
            tuple(sizes.items()),
            match_contigs(own, list(last_genes)),
            {name: size for name, size in lengths.items() if name.startswith("NC_")},
        )
        matched = {contig: name for contig, name in zip(own, names, strict=True) if name}
        if not matched:
            raise IsoshiftError(
                f"{self.path}: no contig in common with the genes ({own[0]} against "
                f"{next(iter(last_genes))}); {REMEDY}"
            )
        for contig, name in matched.items():
            said = f"{self.path}: {contig} has {sizes[contig]:,} bases, but"
            if lengths.get(name, sizes[contig]) != sizes[contig] and plain_name(name) != "mt":
                raise IsoshiftError(f"{said} {lengths[name]:,} in the alignments; {REMEDY}")
            if last_genes[name] > sizes[contig]:
                raise IsoshiftError(f"{said} a gene starts at {last_genes[name]:,}; {REMEDY}")
        seen = [motif for pair in matched.items() for motif in motifs[pair] if "N" not in motif]
        if (canonical := sum(motif in MOTIFS for motif in seen)) < LEAST_CANONICAL * len(seen):
            raise IsoshiftError(
                f"{self.path}: only {canonical:,} of {len(seen):,} known introns have a splice "
                f"motif such as GT-AG in it, so it is another genome or build; {REMEDY}"
            )
        if absent := set(last_genes).difference(matched.values()):
            log.warning(
                "%s lacks %d contigs that have genes, such as %s; their events get no motifs, "
                "stop codons or sequences",
                *(self.path, len(absent), min(absent)),
            )
        self._names = matched

    def _survey(
        self, introns: pd.DataFrame, lengths: Mapping[str, int]
    ) -> tuple[dict[str, int], dict[tuple[str, str], list[str]]]:
        """In one pass: the contigs' lengths, and the motifs under each name that one might have."""
        by_trait: dict[str | int | None, list[tuple[str, int, int]]] = defaultdict(list)
        for name, start, end in introns[["chrom", "start", "end"]].itertuples(index=False):
            for trait in plain_name(name), lengths.get(name) if name.startswith("NC_") else None:
                by_trait[trait].append((name, start, end))
        sizes, motifs = {}, defaultdict(list)
        for contig in read_contigs(self.path):
            if contig.name in sizes:
                raise IsoshiftError(f"{self.path}: has {contig.name} twice; keep one of them")
            sizes[contig.name] = contig.length
            for name, start, end in {*by_trait[plain_name(contig.name)], *by_trait[contig.length]}:
                motif = contig.bases(start - 1, start + 1) + contig.bases(end - 2, end)
                motifs[contig.name, name].append(motif)
        return sizes, motifs
