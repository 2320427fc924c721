"""From a user's choices to the layout of one gene's figure."""

import re

from matplotlib.colors import is_color_like, to_hex

from isoshift.report.alignments import Alignments
from isoshift.report.figure.layout import Layout
from isoshift.report.figure.subject import View, overlap
from isoshift.report.options import ALIGNMENTS, COUNTS, FigureOptions
from isoshift.report.stored import StoredGenes
from isoshift.splicing.event import Span
from isoshift.usage.events.colours import colour_of
from isoshift_schemas.errors import IsoshiftError


def gene_layout(
    stored: StoredGenes, gene: str, region: str | None, options: FigureOptions
) -> Layout:
    span, gene_id = None if region is None else _bounds(region), stored.find(gene)
    groups = _groups(options.groups, stored.groups)
    colours = _colours(options.colours, groups)
    [subject] = stored.subjects([(gene_id, _event(stored, gene_id, options.event, span))])
    if span is not None:
        own = subject.gene.span
        if own is None or not overlap(span, own):
            place = f"{subject.gene.chrom}:{own[0] + 1:,}-{own[1]:,}" if own else "no coordinates"
            raise IsoshiftError(f"--region holds no window of {gene} ({place}); change it")
        span = max(span[0], own[0]), min(span[1], own[1])
    width, height = 72 * options.width, options.height and 72 * options.height
    flags = options.whole_gene, options.diagnostics, options.caption
    view = View(groups, colours, width, height, span, *flags)
    with Alignments(stored, groups, options.coverage == ALIGNMENTS) as alignments:
        read = None if options.coverage == COUNTS else alignments.coverage
        return Layout(subject, stored.study, view, read)


def _event(stored: StoredGenes, gene_id: str, wanted: str | None, span: Span | None) -> int | None:
    """By default the headline, or in a region the clearest event there."""
    own = stored.events[stored.events["gene_id"] == gene_id]
    if wanted is None:
        if span is None:
            return stored.headlines.get(gene_id)
        inside = ((own["start"] <= span[1]) & (own["end"] > span[0])).fillna(False)
        return next(iter(own.index[inside]), None)
    ids, wanted = own["event_id"].tolist(), str(wanted).strip()
    for names in (ids, [str(number + 1) for number in range(len(ids))]):
        if wanted in names:
            return own.index[names.index(wanted)]
    remedy = f"give a number up to {len(ids)}, or an event_id such as {ids[0]}" if ids else ""
    raise IsoshiftError(f"--event {wanted} is no event of {gene_id}; {remedy or 'it has none'}")


def _groups(given: tuple[str, ...], groups: list[str]) -> list[int]:
    """A group's own name may hold commas."""
    names = [
        own.strip() for text in given for own in ([text] if text in groups else text.split(","))
    ]
    for name in names:
        if name not in groups:
            choices = ", ".join(map(repr, groups))
            raise IsoshiftError(
                f"--groups names {name!r}, which is no group; choose from {choices}"
            )
    return [groups.index(name) for name in dict.fromkeys(names or groups)]


def _colours(given: tuple[str, ...], groups: list[int]) -> list[str]:
    for colour in given:
        if not is_color_like(colour):
            raise IsoshiftError(
                f"--colours has {colour!r}; give a name or a code, like red or #d55e00"
            )
    if given and len(given) != len(groups):
        raise IsoshiftError(
            f"--colours has {len(given)} for {len(groups)} groups; give one for each"
        )
    return [to_hex(colour) for colour in given] or list(map(colour_of, groups))


def _bounds(region: str) -> Span:
    match = re.fullmatch(r"(?:.*:)?(\d+)-(\d+)", re.sub(r"[,\s]", "", region))
    if not match or int(match[1]) > int(match[2]):
        raise IsoshiftError(f"--region {region} is not understood; write it like 27040000-27050000")
    return int(match[1]) - 1, int(match[2])
