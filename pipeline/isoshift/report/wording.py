"""Results in words."""

from typing import Any

import numpy as np
import pandas as pd

from isoshift_schemas.event_tables import EventKind, Tie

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


def event_sentences(events: pd.DataFrame, groups: list[str]) -> list[str]:
    pairs = {f"{a} > {b}": (i, j) for i, a in enumerate(groups) for j, b in enumerate(groups)}
    usage = events[[f"usage_{group}" for group in groups]].to_numpy(float).tolist()
    names = ["event", "chrom", "start", "end", "exact", "novel", "tie", "measure", "windows"]
    names += ["direction", "difference_low", "difference_high", "difference", "against"]
    events = events.reindex(columns=names)
    columns = [events[name].to_numpy(object, na_value=None) for name in names]
    sentences = []
    for values, own in zip(zip(*columns, strict=True), usage, strict=True):
        event = dict(zip(names, values, strict=True))
        shares = [(own[index], groups[index]) for index in pairs.get(event["direction"], ())]
        sentences.append(f"{_subject(event)} {_predicate(event, shares)}.")
    return sentences


def _subject(event: dict[str, Any]) -> str:
    noun, novel = SUBJECTS[event["event"]], ", a novel event" if event["novel"] else ""
    if event["event"] == EventKind.ISOFORM_SWITCH:
        return f"Transcript {event['windows']}, against {event['against']},"
    if event["start"] is None:
        is_row = event["measure"] == "counts"
        return f"Feature {event['windows']}" if is_row else f"The {noun} at {event['windows']}"
    place = f"{event['chrom']}:{event['start']:,}-{event['end']:,}{novel}"
    if event["event"] == EventKind.EXCLUSIVE_EXONS and event["against"]:
        return f"The 5' one of two mutually exclusive exons ({place})"
    size = f"{event['end'] - event['start'] + 1:,}-base " if event["exact"] == "both" else ""
    about = "" if size else "about "
    return f"The {size}{noun} ({about}{place})"


def _predicate(event: dict[str, Any], shares: list[tuple[float, str]]) -> str:
    if event["difference_low"] is None:
        return "differs between the groups"
    show = "{:.2f}".format if event["measure"] == "coverage" else _percent
    interval = f"{show(event['difference_low'])} to {show(event['difference_high'])}"
    shown = [(show(share), group) for share, group in shares]
    (high, higher), (low, lower) = shown or [("", "")] * 2
    if not shares:
        more, less = event["direction"].split(" > ", 1)
        text = f"changes by {show(event['difference'])} more for {more} than for {less}"
    elif event["event"] == EventKind.ISOFORM_SWITCH:
        text = f"has {high}% of their counts in {higher} and {low}% in {lower}"
    elif event["measure"] == "coverage":
        text = f"has a relative coverage of {high} in {higher} and {low} in {lower}"
    elif event["measure"] == "counts":
        text = f"has {high}% of the gene's counts in {higher} and {low}% in {lower}"
    else:
        text = f"is in {high}% of {higher} and {low}% of {lower} transcripts"
    text += f" (95% CI of the difference: {interval}{' points' * (event['measure'] != 'coverage')})"
    if event["tie"] == Tie.NONE:
        text += "; nothing ties it to this gene, so it may be a separate transcript"
    return text


def _percent(share: float) -> str:
    return f"{100 * share:.{1 if abs(share) < 0.0995 or 0.99 < share < 1 else 0}f}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int | np.integer, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
