"""An event's cells in the tables, and the sequences of its forms."""

from collections.abc import Iterator
from dataclasses import dataclass

from isoshift.splicing.consequences.forms import Change, Form, flanking_exon, with_flank
from isoshift.splicing.consequences.protein import frame_of, hosts_of, place, stops_of, which
from isoshift.splicing.consequences.transcripts import Bases, Gene
from isoshift.splicing.event import Span, mirror
from isoshift_schemas.event_tables import Forms, Region

FORM_NAMES = (Forms.INCLUSION, Forms.EXCLUSION)
FLANK_COLUMNS = ("upstream_exon", "downstream_exon")


@dataclass(frozen=True)
class Locus:
    gene: Gene
    is_reverse: bool
    knows_coding: bool
    """Whether a gene without coding sequence is known to have none."""
    bases: Bases | None = None

    def text(self, span: Span) -> str:
        start, end = mirror(span) if self.is_reverse else span
        return f"{start + 1}-{end}"


class Description:
    def __init__(self, change: Change, locus: Locus, is_tied: bool = True) -> None:
        """What nothing ties to the gene is in none of its regions."""
        self.change, self.locus, self.gene = change, locus, locus.gene
        self.region: Region | None = None
        self.template = self.hosts = 0
        if is_tied and self.gene.coding:
            self.hosts = hosts_of(change, self.gene)
            self.region, self.template = place(change, self.gene, self.hosts)
        elif is_tied and self.gene.transcripts and locus.knows_coding:
            self.region = Region.NONCODING

    def cells(self) -> dict[str, str | None]:
        change, gene, inclusion = self.change, self.gene, self.change.forms[0]
        others = gene.everything & ~inclusion.transcripts
        cells: dict[str, str | None] = {
            "region": self.region,
            "template_transcript": gene.names(self.template),
            "inclusion_transcripts": gene.names(inclusion.transcripts),
            "exclusion_transcripts": gene.names(
                change.forms[1].transcripts if change.forms[1:] else others
            ),
        }
        for side, column in enumerate(FLANK_COLUMNS):
            if change.flanks[side] and (
                exon := flanking_exon(gene, inclusion, side, self.template)
            ):
                cells[column] = self.locus.text(exon)
        if change.is_internal and self.region is Region.CODING:
            cells["frame"] = frame_of(change, gene, self.template & self.hosts)
        return cells | self._from_sequence(self.locus.bases) if self.locus.bases else cells

    def _from_sequence(self, bases: Bases) -> dict[str, str | None]:
        cells: dict[str, str | None] = {
            f"{name}_motifs": ",".join(
                f"{bases((start, start + 2))}-{bases((end - 2, end))}"
                for start, end in form.introns
            )
            for name, form in zip(FORM_NAMES, self.change.forms, strict=False)
        }
        keeps_start = self.template & self.hosts and self.region is not Region.START_CODON
        if keeps_start and self.gene[self.template].is_complete:
            stops = stops_of(self.change, self.gene, self.hosts, self.template, bases)
            early, cells["nmd"] = stops or (None, None)
            cells["premature_stop"] = early if self.region is Region.CODING else None
        return cells

    def forms(self) -> Iterator[Form]:
        """With their flanking exons."""
        for form in self.change.forms:
            for side in (0, 1):
                if self.change.flanks[side]:
                    form = with_flank(self.gene, form, side, self.template)
            yield form


class SwitchDescription:
    """Of two whole transcripts, which may differ in many places."""

    def __init__(self, names: list[str], locus: Locus) -> None:
        self.names, self.locus = names, locus
        known = {transcript.name: transcript for transcript in locus.gene.transcripts}
        self.transcripts = [known[name] for name in names] if known.keys() >= {*names} else []

    def cells(self) -> dict[str, str | None]:
        cells: dict[str, str | None] = {
            f"{form}_transcripts": name for form, name in zip(FORM_NAMES, self.names, strict=True)
        }
        if self.transcripts and all(own.is_complete for own in self.transcripts):
            cells["nmd"] = which(own.decays for own in self.transcripts)
        return cells

    def forms(self) -> Iterator[Form]:
        for own in self.transcripts:
            yield Form((own.exons[0][0], own.exons[-1][1]), own.introns, 0)
