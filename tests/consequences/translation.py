"""Annotated events and what they do, by brute force. It shares no code with isoshift.

A transcript is the list of its bases' positions, from 5' to 3'.
"""

import gzip
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, permutations, product

AMINO_ACIDS = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
CODE = dict(zip(map("".join, product("TCAG", repeat=3)), AMINO_ACIDS, strict=True))
PAIRS = dict(zip("ACGTN", "TGCAN", strict=True))


def text_of(path):
    return gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()


def read_genome(path):
    records = (record.split("\n", 1) for record in text_of(path).split(">")[1:])
    return {head.split()[0]: body.replace("\n", "").upper() for head, body in records}


@dataclass
class Transcript:
    name: str
    gene: str
    chrom: str
    strand: str
    exons: list
    """From left to right, 1-based and inclusive."""
    cds: list
    contig: str

    @cached_property
    def positions(self):
        return self.along(self.exons)

    @cached_property
    def start(self):
        """The first base of the first whole codon."""
        phase = (min(self.cds) if self.strand == "+" else max(self.cds))[2]
        return self.along([line[:2] for line in sorted(self.cds)])[phase]

    @cached_property
    def stop(self):
        """The stop codon's positions, if the annotated coding sequence translates to its end."""
        if self.cds and self.start in self.positions:
            protein, stop = self.translate(self.positions)
            coding = self.along([line[:2] for line in sorted(self.cds)])
            if stop and 3 * len(protein) - len(coding[coding.index(self.start) :]) in (0, -3):
                return stop
        return None

    @cached_property
    def decays(self):
        return decays(self.positions, self.stop)

    def along(self, exons):
        positions = [base for start, end in exons for base in range(start, end + 1)]
        return positions if self.strand == "+" else positions[::-1]

    def bases(self, positions):
        letters = [self.contig[position - 1] for position in positions]
        return "".join(letters if self.strand == "+" else map(PAIRS.get, letters))

    def residues(self, positions):
        """From the start codon to the end, through any stop."""
        bases = self.bases(positions[positions.index(self.start) :])
        return "".join(CODE[bases[at : at + 3]] for at in range(0, len(bases) - 2, 3))

    def translate(self, positions):
        protein, stop, _ = self.residues(positions).partition("*")
        at = positions.index(self.start) + 3 * len(protein)
        return protein, positions[at : at + 3] if stop else None

    def with_form(self, exons):
        """`exons` begin and end with one base of a flanking exon."""
        kept = [base for base in self.positions if not exons[0][0] <= base <= exons[-1][1]]
        return sorted(kept + self.along(exons), reverse=self.strand == "-")

    def order(self, position):
        return position if self.strand == "+" else -position


def decays(positions, stop):
    after = positions[positions.index(stop[-1]) :] if stop else []
    return any(abs(one - other) > 1 for one, other in pairwise(after[51:]))


def read_transcripts(annotation, genome, genes):
    """`genes` gives each transcript's gene, which some lines do not name."""
    exons, cds, places = defaultdict(set), defaultdict(list), {}
    for line in text_of(annotation).splitlines():
        if len(cells := line.split("\t")) < 9:
            continue
        tags = dict(re.findall(r'(\w+)(?:=| ")([^;"]*)', cells[8]))
        for name in tags.get("Parent", tags.get("transcript_id", "")).split(","):
            if cells[2] == "exon":
                exons[name].add((int(cells[3]), int(cells[4])))
                places[name] = cells[0], cells[6]
            elif cells[2] == "CDS":
                cds[name].append((int(cells[3]), int(cells[4]), int(cells[7])))
    return {
        name: Transcript(
            name, genes[name], chrom, strand, sorted(exons[name]), cds[name], genome[chrom]
        )
        for name, (chrom, strand) in places.items()
        if name in genes
    }


@dataclass(frozen=True)
class Event:
    gene: str
    kind: str
    start: int
    end: int
    inclusion: tuple
    exclusion: tuple
    """Exons, the outer ones cut down to a base."""

    @property
    def forms(self):
        return self.inclusion, self.exclusion


def annotated_events(transcripts):
    """Wherever two transcripts of a gene part and meet again in one of the five classic ways."""
    by_gene, events = defaultdict(list), {}
    for transcript in transcripts.values():
        by_gene[transcript.gene].append(transcript)
    for gene, members in by_gene.items():
        for one, other in permutations(members, 2):
            for own in _bubbles(one, other):
                events[Event(gene, *own)] = one
    return events


def _bubbles(one, other):
    introns, others = ([(a[1], b[0]) for a, b in pairwise(own.exons)] for own in (one, other))
    for left, right in others:
        spliced = ((left, left), (right, right))
        if any(start <= left and right <= end for start, end in one.exons):
            yield "intron_retention", left + 1, right - 1, ((left, right),), spliced
        inside = [exon for exon in one.exons if left < exon[0] and exon[1] < right]
        if inside and {(left, inside[0][0]), (inside[-1][1], right)} <= {*introns}:
            form = (spliced[0], *inside, spliced[1])
            yield "cassette_exon", inside[0][0], inside[-1][1], form, spliced
        kinds = ["alt_donor", "alt_acceptor"][:: 1 if one.strand == "+" else -1]
        for before, after in pairwise(one.exons):
            if before[0] <= left < before[1] and after[0] == right:
                yield kinds[0], left + 1, before[1], ((left, before[1]), spliced[1]), spliced
            if before[1] == left and after[0] < right <= after[1]:
                yield kinds[1], after[0], right - 1, (spliced[0], (after[0], right)), spliced
    for (left, start), (end, right) in pairwise(introns):
        for (own_left, own_start), (own_end, own_right) in pairwise(others):
            if (own_left, own_right) == (left, right) and end < own_start:
                exons = (start, end), (own_start, own_end)
                forms = [((left, left), exon, (right, right)) for exon in exons]
                yield "mutually_exclusive_exons", start, end, *forms


def has(transcript, form):
    left, right = form[0][0], form[-1][1]
    cut = [(max(a, left), min(b, right)) for a, b in transcript.exons if a <= right and left <= b]
    return tuple(cut) == form


def frame_in(transcript, event):
    """By whether the other form's translation, through any stop, ends as the protein does.

    None unless the transcript's start and stop codons lie on either side of the event.
    """
    forms = [transcript.with_form(form) for form in (event.inclusion, event.exclusion)]
    differing = {*forms[0]} ^ {*forms[1]}
    if not transcript.stop:
        return None
    start_codon_end = transcript.positions[transcript.positions.index(transcript.start) + 2]
    low, high = sorted([start_codon_end, transcript.stop[0]])
    if not all(low < base < high for base in differing):
        return None
    codons = [
        {*zip(*(own[own.index(transcript.start) + at :: 3] for at in range(3)), strict=False)}
        for own in forms
    ]
    return "kept" if all(tuple(transcript.stop) in own for own in codons) else "shifted"


def region_in(transcript, event):
    """By where the codons that begin and end the protein lie, against the bases that differ."""
    forms = [{*transcript.with_form(form)} for form in event.forms]
    differing = sorted(map(transcript.order, forms[0] ^ forms[1]))
    start = transcript.positions[transcript.positions.index(transcript.start) :][:3]
    start, stop = ([*map(transcript.order, codon)] for codon in (start, transcript.stop))
    if differing[-1] < start[0]:
        return "five_prime_utr"
    if differing[0] > stop[-1]:
        return "three_prime_utr"
    if differing[0] <= start[-1]:
        return "start_codon"
    return "stop_codon" if differing[-1] >= stop[0] else "coding"


def fate_in(transcript, form):
    """Whether translation stops early with this form put in, and whether that triggers decay."""
    positions = transcript.with_form(form)
    _, stop = transcript.translate(positions)
    is_early = bool(stop) and transcript.order(stop[-1]) < transcript.order(transcript.stop[-1])
    return is_early, decays(positions, stop)
