"""What a change does to the protein: its place, the frame, and early stop codons."""

from collections.abc import Iterable

from isoshift.splicing.consequences.forms import Change, Form
from isoshift.splicing.consequences.transcripts import Bases, Gene, Transcript, bits
from isoshift.splicing.event import Span
from isoshift_schemas.event_tables import Forms, Frame, Region

PRECEDENCE = (
    Region.CODING,
    Region.START_CODON,
    Region.STOP_CODON,
    Region.FIVE_PRIME_UTR,
    Region.THREE_PRIME_UTR,
)
"""Where transcripts disagree, the first of these that any of them gives."""
FORMS = (Forms.NEITHER, Forms.INCLUSION, Forms.EXCLUSION, Forms.BOTH)


def hosts_of(change: Change, gene: Gene) -> int:
    """The transcripts that have the flanks of both forms, so that either can be put in."""
    if not change.is_internal:
        return 0
    hosts = gene.coding
    for base in {own for form in change.forms for own in (form.extent[0], form.extent[1] - 1)}:
        hosts &= gene.with_exon_over(base, base + 1)
    return hosts & ~sum(bit for bit in bits(hosts) if _loses_a_codon(change, gene.codons[bit]))


def _loses_a_codon(change: Change, codons: tuple[int, ...]) -> bool:
    """Whether both forms splice out the start or the stop, which then says nothing of either."""
    return any(
        all(any(start <= base < end for start, end in form.introns) for form in change.forms)
        for base in (codons[0], codons[-1])
    )


def place(change: Change, gene: Gene, hosts: int) -> tuple[Region, int]:
    """The region, and the template: the coding transcript in which to compare the forms.

    A target of decay comes last, as its 3' UTR is coding sequence in the gene's other transcripts.
    """
    holders = change.forms[0].transcripts | change.forms[-1].transcripts
    stable = gene.coding & ~gene.decaying
    tiers = [
        chosen & own
        for own in (stable, gene.coding)
        for chosen in (holders & hosts, hosts, holders)
    ]
    tiers += stable, gene.coding
    regions = {
        bit: _region(change.span, gene.codons[bit]) for bit in bits(next(filter(None, tiers)))
    }
    region = min(regions.values(), key=PRECEDENCE.index)

    def merit(bit: int) -> tuple[bool, bool, int]:
        transcript = gene[bit]
        start, end = transcript.coding or (0, 0)
        return bool(bit & hosts), transcript.is_complete, end - start

    return region, max([bit for bit, own in regions.items() if own is region], key=merit)


def _region(span: Span, codons: tuple[int, ...]) -> Region:
    (start, end), (first, start_codon_end, stop_codon_start, last) = span, codons
    if end <= first:
        return Region.FIVE_PRIME_UTR
    if start > last:
        return Region.THREE_PRIME_UTR
    if start <= start_codon_end:
        return Region.START_CODON
    return Region.STOP_CODON if end > stop_codon_start else Region.CODING


def frame_of(change: Change, gene: Gene, host: int) -> Frame | None:
    """Of an internal change in coding sequence. Forms with different flanks need a `host`."""
    one, other = change.forms
    if one.extent == other.extent:
        lengths = [sum(end - start for start, end in form.introns) for form in change.forms]
    elif host:
        lengths = [form.within(gene[host]).length for form in change.forms]
    else:
        return None
    return Frame.SHIFTED if (lengths[0] - lengths[1]) % 3 else Frame.KEPT


def stops_of(
    change: Change, gene: Gene, hosts: int, template: int, bases: Bases
) -> tuple[Forms, Forms] | None:
    """Which forms stop early, and which decay. The template must be a complete host.

    Where a form has transcripts of its own they overrule it, since they may start later, or have
    a second change that mends the frame or makes a stop codon premature.
    """
    early, decaying, usual_stop = [], [], gene.codons[template][-1]
    for form, other in zip(change.forms, change.forms[::-1], strict=True):
        if (read := _read(form, gene, template, bases)) is None:
            return None
        own = [bit for bit in bits(form.with_flanks(gene) & gene.coding) if gene[bit].is_complete]
        stable_stops = [gene.codons[bit][-1] for bit in own if not bit & gene.decaying]
        swapped = (_read(other, gene, bit, bases) for bit in own if bit & hosts)
        is_cause = not stable_stops and any(each and not each.decays for each in swapped)
        decaying.append(is_cause or (read.decays and not stable_stops))
        early.append(is_cause or max([read.stop_codon_end(), *stable_stops]) < usual_stop)
    return which(early), which(decaying)


def _read(form: Form, gene: Gene, host: int, bases: Bases) -> Transcript | None:
    """The host with this form, translated from the host's start codon."""
    transcript = form.within(gene[host])
    start = transcript.offset(gene.codons[host][0])
    return None if start is None else transcript.translated(start, bases)


def which(holds: Iterable[bool]) -> Forms:
    inclusion, exclusion = holds
    return FORMS[inclusion + 2 * exclusion]
