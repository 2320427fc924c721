"""Results in words."""

import re
from typing import Any

import numpy as np
import pandas as pd

from isoshift_schemas.event_tables import EventKind, Forms, Frame, Region, Tie

EVENT_NAMES: dict[str, str] = {
    EventKind.CASSETTE_EXON: "cassette exon",
    EventKind.EXCLUSIVE_EXONS: "mutually exclusive exon",
    EventKind.INTRON_RETENTION: "retained intron",
    EventKind.ALT_DONOR: "alternative donor",
    EventKind.ALT_ACCEPTOR: "alternative acceptor",
    EventKind.ALT_FIRST_EXON: "alternative first exon",
    EventKind.ALT_LAST_EXON: "alternative last exon",
    EventKind.UTR_LENGTH: "UTR length",
    EventKind.ISOFORM_SWITCH: "isoform switch",
    EventKind.OTHER: "other",
}
SUBJECTS = {
    **EVENT_NAMES,
    EventKind.ALT_DONOR: "stretch between two donors",
    EventKind.ALT_ACCEPTOR: "stretch between two acceptors",
    EventKind.UTR_LENGTH: "stretch of UTR",
    EventKind.OTHER: "stretch",
}
REGIONS: dict[str, str] = {
    Region.FIVE_PRIME_UTR: "5' UTR",
    Region.START_CODON: "start codon",
    Region.CODING: "coding sequence",
    Region.STOP_CODON: "stop codon",
    Region.THREE_PRIME_UTR: "3' UTR",
    Region.NONCODING: "non-coding",
}
PLACES: dict[str, str] = {
    **{region: f"It lies in the {name}" for region, name in REGIONS.items()},
    Region.START_CODON: "The forms differ at the start codon",
    Region.STOP_CODON: "The forms differ at the stop codon",
    Region.NONCODING: "It lies in no coding transcript",
}
FRAMES: dict[str, str] = {
    Frame.KEPT: " and keeps the frame",
    Frame.SHIFTED: " and shifts the frame",
}
FORMS: dict[str, str] = {
    Forms.INCLUSION: "Transcripts with it",
    Forms.EXCLUSION: "Transcripts without it",
    Forms.BOTH: "Both forms",
}
PROPERTIES = {
    "read_length": "read length",
    "fragment_length": "fragment length",
    "anchor": "splice anchors",
    "paired_share": "pairing",
    "sense_share": "strandedness",
    "three_prime_bias": "3' bias",
    "intronic_background": "intronic coverage",
    "flanking_background": "flanking coverage",
    "three_prime_extension": "3' length",
}


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows, with None where a value is missing."""
    columns = [values.to_numpy(object, na_value=None).tolist() for _, values in frame.items()]
    names = list(frame)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def gene_caption(gene: dict[str, Any]) -> str:
    """Of a gene whose headline is not among the events."""
    if gene["effect_size"] is None or gene["direction"] is None:
        return "No event of this gene could be measured."
    return (
        f"Its clearest difference ({gene['effect_size']:#.2g}, {gene['direction']}) is in no "
        "named event."
    )


def event_caption(event: dict[str, Any], groups: list[str]) -> str:
    """What changed, and then what that does."""
    shares = [(event[f"usage_{group}"], group) for group in compared_groups(event, groups)]
    return " ".join([f"{_subject(event)} {_predicate(event, shares)}.", *_consequences(event)])


def compared_groups(event: dict[str, Any], groups: list[str]) -> tuple[str, ...]:
    """The higher and the lower. There are none for an interaction."""
    direction = event["direction"] or ""
    higher = [group for group in groups if direction.startswith(f"{group} > ")]
    return next(((a, b) for a in higher for b in groups if direction == f"{a} > {b}"), ())


def _consequences(event: dict[str, Any]) -> list[str]:
    sentences = []
    if place := PLACES.get(event.get("region", "")):
        sentences.append(f"{place}{FRAMES.get(event['frame'], '')}.")
    if forms := FORMS.get(event.get("nmd", "")):
        sentences.append(f"{forms} are predicted to undergo nonsense-mediated decay.")
    elif forms := FORMS.get(event.get("premature_stop", "")):
        sentences.append(f"{forms} have a premature stop codon.")
    return sentences


def subtitle(gene: dict[str, Any], event: dict[str, Any] | None) -> str:
    """Under the gene's name: its id, and which event is drawn."""
    parts = [gene["gene_id"]] * (gene["gene_id"] != gene["gene_name"])
    return " · ".join([*parts, event_label(event) if event else _q_text(gene["q_value"])])


def event_label(event: dict[str, Any]) -> str:
    if event["event"] == EventKind.ISOFORM_SWITCH:
        return f"switch between {event['windows']} and {event['against']}"
    if event["start"] is None and event["measure"] == "counts":
        return _rows(event)
    kind = (SUBJECTS if event["event"] == EventKind.OTHER else EVENT_NAMES)[event["event"]]
    kind += "s" * _is_run_of_exons(event)
    place = event["windows"] if event["start"] is None else _place(event)
    return f"{'novel ' * bool(event['novel'])}{kind} at {place}"


def _is_run_of_exons(event: dict[str, Any]) -> bool:
    """Its bounds then hold introns, and say nothing of its length."""
    regions = set(re.findall(r"((?:exon|intron)\d+)_win", event["windows"] or ""))
    is_several = sum(name.startswith("exon") for name in regions) > 1
    return event["event"] == EventKind.CASSETTE_EXON and is_several


def _rows(event: dict[str, Any]) -> str:
    first, is_run, last = (event["windows"] or "").partition("..")
    return f"the run of features {first} to {last}" if is_run else f"feature {first}"


def change_and_q(event: dict[str, Any]) -> str:
    name = "Change" if event["measure"] == "counts" else "|ΔPSI|"
    change = "" if event["difference"] is None else f"{name} = {event['difference']:#.2g}, "
    return change + _q_text(event["q_value"])


def _q_text(q_value: float | None) -> str:
    return "not tested" if q_value is None else f"q = {q_value:.2g}".replace("e-0", "e-")


def _place(event: dict[str, Any]) -> str:
    return f"{event['chrom']}:{event['start']:,}-{event['end']:,}"


def _subject(event: dict[str, Any]) -> str:
    noun, novel = SUBJECTS[event["event"]], ", a novel event" if event["novel"] else ""
    if event["event"] == EventKind.ISOFORM_SWITCH:
        return f"Transcript {event['windows']}, against {event['against']},"
    if event["start"] is None:
        text = _rows(event) if event["measure"] == "counts" else f"the {noun} at {event['windows']}"
        return text[0].upper() + text[1:]
    place = _place(event) + novel
    if event["event"] == EventKind.EXCLUSIVE_EXONS and event.get("against"):
        return f"The 5' one of two mutually exclusive exons ({place})"
    if _is_run_of_exons(event):
        return f"The run of cassette exons ({place})"
    size = f"{event['end'] - event['start'] + 1:,}-base " if event["exact"] == "both" else ""
    about = "" if size else "about "
    return f"The {size}{noun} ({about}{place})"


def _predicate(event: dict[str, Any], shares: list[tuple[float, str]]) -> str:
    if event["difference"] is None or any(share is None for share, _ in shares):
        return "has too few reads to give the size of a difference"
    is_coverage = event["measure"] == "coverage"
    show, unit = (_ratio, "") if is_coverage else (_percent, " points")
    shown = [(show(share), group) for share, group in shares]
    (high, higher), (low, lower) = shown or [("", "")] * 2
    if not shares:
        more, less = event["direction"].split(" > ", 1)
        text = f"changes by {show(event['difference'])}{unit} more for {more} than for {less}"
    elif event["event"] == EventKind.ISOFORM_SWITCH:
        text = f"has {high}% of their counts in {higher} and {low}% in {lower}"
    elif is_coverage:
        text = f"has a relative coverage of {high} in {higher} and {low} in {lower}"
    elif event["measure"] == "counts":
        text = f"has {high}% of the gene's counts in {higher} and {low}% in {lower}"
    else:
        text = f"is in {high}% of transcripts in {higher} and {low}% in {lower}"
    if event["difference_low"] is not None:
        interval = f"{show(event['difference_low'])} to {show(event['difference_high'])}{unit}"
        text += f" (95% CI of the difference: {interval})"
    if event["tie"] == Tie.NONE:
        text += "; nothing ties it to this gene, so it may be a separate transcript"
    return text


def _ratio(ratio: float) -> str:
    return f"{ratio:.{3 if abs(ratio) < 0.0995 else 2}f}"


def _percent(share: float) -> str:
    size = abs(share)
    decimals = 2 if size < 0.00095 else 1 if size < 0.0995 or 0.99 < size < 0.9995 else 0
    return f"{100 * share:.{decimals}f}" if size >= 0.00005 else "0"


def listed(items: list[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int | np.integer, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
