"""Some genes' events and transcripts as arrays, and their descriptions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from operator import itemgetter

import numpy as np

from isoshift.inputs.genome import Contig
from isoshift.splicing.consequences.description import Description, Locus, SwitchDescription
from isoshift.splicing.consequences.forms import Outline, Support, change_of
from isoshift.splicing.consequences.transcripts import Bases, Gene, Transcript
from isoshift.splicing.entries import EVENT_KINDS, TIES
from isoshift.splicing.event import Span, joined, mirror
from isoshift_schemas.event_tables import Tie

JUNCTION = np.dtype([("side", "i1"), ("start", "i8"), ("end", "i8"), ("reads", "f4")])
"""An intron of an event's first or second form, 0-based and half-open."""
EXON = np.dtype(
    [(name, "i4") for name in ("gene", "transcript", "start", "end", "coding_start", "coding_end")]
)
"""From 1, as in the cube."""


@dataclass(frozen=True)
class Batch:
    entries: np.ndarray
    """In the order of their genes, as `exons` are."""
    is_reverse: np.ndarray
    junction_counts: np.ndarray
    switches: np.ndarray
    """(entry, form): the transcripts of an isoform switch, or else empty text."""
    listed: np.ndarray
    """(entry, form, exon, bound): the exons that a table gives, from 1, or else 0."""
    junctions: np.ndarray
    """Those of each entry in turn."""
    exons: np.ndarray
    transcript_ids: dict[int, str]
    knows_coding: bool

    def descriptions(
        self, contig: Contig | None = None
    ) -> Iterator[Description | SwitchDescription | None]:
        """One for each entry. A table's row without coordinates has none."""
        columns = [self.entries[name] for name in ("gene", "kind", "span", "rival", "exact", "tie")]
        columns += [self.is_reverse, self.junction_counts, self.switches]
        junctions, number = iter(self.junctions.tolist()), -1
        listed = iter(self.listed)
        for gene, kind, span, rival, exact, tie, is_reverse, count, switch in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            if gene != number:
                number, locus = gene, self._locus(gene, is_reverse, contig)
            orient = mirror if is_reverse else tuple
            sides: tuple[Support, Support] = {}, {}
            for side, start, end, reads in islice(junctions, count):
                sides[side][orient((start, end))] = reads
            forms = _exons(next(listed).tolist(), is_reverse) if self.listed.size else ()
            if switch[0]:
                yield SwitchDescription(switch, locus)
            elif span[1]:
                exact = tuple(exact[::-1] if is_reverse else exact)
                outline = Outline(
                    EVENT_KINDS[kind], orient(span), orient(rival), exact, *sides, forms
                )
                yield Description(change_of(outline, locus.gene), locus, TIES[tie] != Tie.NONE)
            else:
                yield None

    def _locus(self, gene: int, is_reverse: bool, contig: Contig | None) -> Locus:
        bases = _bases_on(contig, is_reverse) if contig else None
        rows = self.exons[slice(*self.exons["gene"].searchsorted([gene, gene + 1]))].tolist()
        transcripts = []
        for number, lines in groupby(rows, itemgetter(1)):
            own = list(lines)
            exons = [(-end, 1 - at) if is_reverse else (at - 1, end) for _, _, at, end, _, _ in own]
            transcript = Transcript(self.transcript_ids[number], joined(exons))
            first, last = own[0][-2:]
            if last:
                bounds = (-last, -first) if is_reverse else (first - 1, last - 1)
                transcript = transcript.coding_between(*bounds)
            transcripts.append(transcript.confirmed(bases) if bases else transcript)
        return Locus(Gene(transcripts), is_reverse, self.knows_coding, bases)


def _exons(forms: list[list[list[int]]], is_reverse: bool) -> tuple[list[Span], ...]:
    spans = ([(start - 1, end) for start, end in form if end] for form in forms)
    return tuple(sorted(map(mirror, own)) if is_reverse else own for own in spans if own)


def _bases_on(contig: Contig, is_reverse: bool) -> Bases:
    @cache
    def bases(span: Span) -> str:
        return contig.bases(*(mirror(span) if is_reverse else span), is_reverse)

    return bases
