"""The genes and events of the usage page, with their captions and figures.

The table of genes is there at once. The rest is in packs, of which a page opens few.
"""

from collections.abc import Generator, Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from isoshift.report import wording
from isoshift.report.alignments import Alignments
from isoshift.report.figure.layout import Layout
from isoshift.report.figure.subject import View
from isoshift.report.page import columns, pack
from isoshift.report.stored import StoredGenes
from isoshift.usage.events.colours import colour_of

GENES_A_PACK, ROWS_AT_ONCE = 64, 4096
MOST_EVENTS = 100_000
"""Beyond it, only headlines and the events of called genes are sure of a place."""
SPARE_FIGURES = 150
"""Of the best uncalled genes, and as many of the clearest events that events.tsv lacks."""
MOST_READ_FIGURES, MOST_READS = 25, 500_000
"""The first figures get their coverage from the alignments, for at most about two seconds."""
NO_EVENT = -1
FIGURE_WIDTH, MOST_DOTS = 480, 1000
GENE_COLUMNS = ["gene_id", "gene_name", "status", "p_value", "q_value", "effect_size", "direction"]
DETAIL_COLUMNS = ["event_id", "difference", "direction", "q_value", "is_listed"]
EVENT_COLUMNS = [
    *("event_id", "event", "chrom", "start", "end", "strand", "novel", "comparison", "direction"),
    *("delta_psi", "delta_psi_low", "delta_psi_high", "p_value", "q_value"),
    *("region", "frame", "premature_stop", "nmd", "is_listed"),
]


class Browsing:
    def __init__(self, stored: StoredGenes) -> None:
        self.stored, self.genes, self.genes_a_pack = stored, stored.genes, GENES_A_PACK
        self.called: int = stored.results.record["summary"]["called"]
        """genes.tsv starts with them."""
        self.rows = pd.Index(self.genes["gene_id"])
        events = stored.events.assign(
            gene=self.rows.get_indexer(stored.events["gene_id"]),
            is_headline=stored.events.index.isin(stored.headlines),
        )
        is_sure = (events["gene"] < self.called) | events["is_headline"]
        spare = _clearest(events[~is_sure], MOST_EVENTS - is_sure.sum())
        self.events = events[is_sure | events.index.isin(spare)].sort_values("gene", kind="stable")
        """In the genes' order. The index is that of `stored.events`."""

    def gene_table(self) -> dict[str, list[Any]]:
        """With the headline's kind, size and direction, which its caption has too."""
        headlines = self.events[self.events["is_headline"]].set_index("gene")
        own = headlines.reindex(range(len(self.genes)))
        return columns(
            self.genes[GENE_COLUMNS].assign(
                effect_size=own["difference"].clip(upper=1).fillna(self.genes["effect_size"]),
                direction=own["direction"].fillna(self.genes["direction"]),
                event=own["event"],
            ),
            None,
        )

    def packs(self) -> dict[str, str]:
        """The first screen needs the first of them, and the others wait for a click."""
        details = list(self._detail_packs())
        groups, transcripts = self.stored.groups, self.stored.transcripts
        events = self.events.rename(columns={f"usage_{g}": f"psi_{g}" for g in groups})
        names = ["gene", *EVENT_COLUMNS[:7], *(f"psi_{g}" for g in groups), *EVENT_COLUMNS[7:]]
        by_id = transcripts.assign(gene=self.rows.get_indexer(transcripts["gene_id"]))
        tables = {
            "transcripts": pack(columns(by_id.query("gene >= 0")[["transcript_id", "gene"]])),
            "events": pack(columns(events.filter(names), None)),
        }
        return dict(details[:1]) | tables | dict(details[1:])

    def _detail_packs(self) -> Iterator[tuple[str, str]]:
        for number, own in groupby(self._details(), lambda item: item[0] // GENES_A_PACK):
            yield f"genes-{number}", pack(dict(own))

    def _details(self) -> Iterator[tuple[int, list[dict[str, Any]]]]:
        """By a gene's row, what can be shown of it: its headline and then its other events."""
        requests = self._figure_requests()
        wanted, figures = set(requests), self._figures(requests)

        def figure(row: int, number: int) -> dict[str, Any]:
            return next(figures) if (row, number) in wanted else {}

        events = _records(self.events.reset_index(names="number"))
        event = next(events, None)
        for row, gene in enumerate(_records(self.genes[["top_window", *GENE_COLUMNS]])):
            own = []
            has_headline = event and event["gene"] == row and event["is_headline"]
            if gene["top_window"] is not None and not has_headline:
                own.append({"caption": wording.gene_caption(gene)} | figure(row, NO_EVENT))
            while event and event["gene"] == row:
                own.append(_described(event, self.stored.groups) | figure(row, event["number"]))
                event = next(events, None)
            if own:
                yield row, own
        figures.close()

    def _figure_requests(self) -> list[tuple[int, int]]:
        """A gene's row and an event's number, in the order of `_details`."""
        stored, genes = self.stored, self.genes
        drawable = genes["gene_id"][genes["gene_id"].isin(stored.places.index)]
        pictured = drawable[drawable.index < self.called + SPARE_FIGURES]
        events = self.events[self.events["gene"].isin(drawable.index)]
        is_sure = events["is_listed"] | events["is_headline"] & events["gene"].isin(pictured.index)
        drawn = events[is_sure | events.index.isin(_clearest(events[~is_sure], SPARE_FIGURES))]
        bare = pictured.index[~pictured.isin(stored.headlines.index)]
        return sorted(
            [*((row, NO_EVENT) for row in bare), *zip(drawn["gene"], drawn.index, strict=True)]
        )

    def _figures(self, requests: list[tuple[int, int]]) -> Generator[dict[str, Any], None, None]:
        stored, ids = self.stored, self.genes["gene_id"].tolist()
        groups = list(range(len(stored.groups)))
        view = View(groups, list(map(colour_of, groups)), FIGURE_WIDTH, most_dots=MOST_DOTS)
        subjects = stored.subjects(
            [(ids[row], None if n == NO_EVENT else n) for row, n in requests]
        )
        reads_left = MOST_READS
        with Alignments(stored, groups) as alignments:
            for rank, subject in enumerate(subjects):
                reads = (subject.gene.row["mean_counts"] or 0) * len(stored.samples)
                is_read = rank < MOST_READ_FIGURES and reads <= reads_left
                reads_left -= reads * is_read
                read = alignments.coverage if is_read else None
                layout = Layout(subject, stored.study, view, read)
                yield {"scene": vars(layout.scene()), "key": layout.key}


def _described(event: dict[str, Any], groups: list[str]) -> dict[str, Any]:
    return {
        "label": wording.event_label(event),
        "caption": wording.event_caption(event, groups),
        **{name: event[name] for name in DETAIL_COLUMNS},
    }


def _clearest(events: pd.DataFrame, count: int) -> pd.Index:
    return events["p_value"].sort_values(kind="stable").index[: max(0, count)]


def _records(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for first in range(0, len(frame), ROWS_AT_ONCE):
        yield from wording.records(frame[first : first + ROWS_AT_ONCE])
