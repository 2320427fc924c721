"""Events that only windows show: runs of them that change together, named by where they lie."""

from itertools import groupby

import numpy as np

from isoshift.usage.events.event import Event, Weights
from isoshift.usage.events.evidence import Evidence
from isoshift.usage.events.splicing import END_KINDS
from isoshift.usage.events.structure import Structure
from isoshift.usage.genes import is_flank, is_mature
from isoshift_schemas.cube import Kind
from isoshift_schemas.event_tables import EventKind, Tie

SAME_CHANGE = 0.4
"""A window joins a run if it changes by this share of what the run does."""
ERRORS = 1.5
"""Standard errors that a window is allowed, or asked for."""
WELL_COVERED = 0.3


class Coverage:
    """A gene's tested windows, 5' to 3'."""

    def __init__(self, gene: Structure, evidence: Evidence, features: np.ndarray, kept: np.ndarray):
        """`features` has the untested windows too; `kept` marks the others."""
        self.gene, self.reach = gene, evidence.reach.tolist()
        windows = range(gene.window_count)
        self.regions = {r: list(own) for r, own in groupby(windows, gene.regions.__getitem__)}
        self.mature = np.flatnonzero(is_mature(features)[kept])
        self.evidence = evidence
        self.steady: Weights = {}
        self.all_windows, self.kept = features[features["kind"] != Kind.JUNCTION], kept

    def choose_steady(self, moved: np.ndarray) -> None:
        """Find the exon windows that change most as the typical one does, outside `moved`.

        Against the whole gene, a long stretch that falls would make every other one rise.
        """
        windows = self.mature if moved[self.mature].all() else self.mature[~moved[self.mature]]
        level = self.evidence.level[windows]
        windows = windows[level >= WELL_COVERED * np.sort(level)[len(level) * 3 // 4]]
        relative = self.evidence.means[windows] / self.evidence.level[windows, None]
        typical = np.sort(relative, axis=0)[len(relative) // 2]
        order = np.argsort(np.abs(relative - typical).sum(axis=1), kind="stable")
        self.steady = self.mean_of(windows[order[: (len(order) + 1) // 2]].tolist())

    def seeds(self) -> list[list[int]]:
        """Each window in order, and then each whole exon, intron and flank."""
        kinds = self.gene.kinds
        regions = [r for r in self.regions.values() if len(r) > 1 and kinds[r[0]] != Kind.FEATURE]
        return [[window] for window in range(self.gene.window_count)] + regions

    def mean_of(self, windows: list[int]) -> Weights:
        if len(windows) == 1:
            return {windows[0]: 1.0}
        reach = sum(map(self.reach.__getitem__, windows))
        return {window: self.reach[window] / reach for window in windows}

    def grow(
        self, seed: list[int], change: list[float], noise: list[float], taken: set[int]
    ) -> list[int]:
        """The run of windows that change as the seed does. `change` is positive in the seed."""
        kinds = self.gene.kinds
        region = self.regions[self.gene.regions[seed[0]]]
        best = max(seed, key=lambda window: change[window] / noise[window])
        least = SAME_CHANGE * sum(change[w] * share for w, share in self.mean_of(seed).items())
        if kinds[best] == Kind.EXON and self._is_terminal(best, 1):
            # Transcripts often end within a last exon, so its mean says little.
            least = max(least, SAME_CHANGE * (change[best] - ERRORS * noise[best]))

        def could_agree(windows: list[int]) -> bool:
            return all(change[w] + ERRORS * noise[w] >= least and w not in taken for w in windows)

        if kinds[best] == Kind.INTRON:
            if could_agree(region):
                return region
            chain = region
        else:
            chain = [w for w in range(self.gene.window_count) if kinds[w] != Kind.INTRON]
        first = last = chain.index(best)
        if len(seed) > 1 and kinds[best] == Kind.EXON and could_agree(seed):
            first, last = chain.index(seed[0]), chain.index(seed[-1])

        def agrees(place: int) -> bool:
            if not 0 <= place < len(chain) or chain[place] in taken:
                return False
            return change[chain[place]] >= max(least, ERRORS * noise[chain[place]])

        while agrees(first - 1):
            first -= 1
        while agrees(last + 1):
            last += 1
        run = chain[first : last + 1]
        if all(is_flank(kinds[window]) for window in run):
            inward = [w for w in region if (w > best) == self._is_upstream(best)]
            if could_agree(inward):
                run = sorted({*run, *inward})
        return run

    def event(self, run: list[int]) -> Event:
        gene, spans = self.gene, [self.gene.spans[window] for window in run]
        span = min(spans)[0], max(end for _, end in spans)
        kinds = {gene.kinds[window] for window in run}
        # On the scale of the windows' own usage, but unmoved by changes in other exons.
        level = sum(self.evidence.level[window] * share for window, share in self.steady.items())
        event = Event(
            EventKind.OTHER,
            span,
            (False, False),
            None,
            Tie.ANNOTATION,
            self.mean_of(run),
            {window: share / level for window, share in self.steady.items()},
            "coverage",
        )
        if Kind.FEATURE in kinds:
            event.part = {window: self.reach[window] for window in run}
            event.whole = {window: self.reach[window] for window in self.mature.tolist()}
            event.measure = "counts"
        elif Kind.EXON in kinds:
            self._name_exonic(event, run)
        else:
            self._name_outside(event, run)
        return event

    def _name_outside(self, event: Event, run: list[int]) -> None:
        gene, (start, end) = self.gene, event.span
        opens, closes = self._edges(run)
        event.novel, event.tie = True, Tie.ADJACENT
        if gene.kinds[run[0]] == Kind.INTRON and opens and closes:
            event.kind, event.exact = EventKind.INTRON_RETENTION, (True, True)
            over = [
                j for j in gene.junctions if gene.spans[j][0] <= start < end <= gene.spans[j][1]
            ]
            if over:
                event.whole = event.part | dict.fromkeys(over, 1.0)
                event.measure, event.excluding = "junctions", tuple(over)
        elif is_flank(gene.kinds[run[0]]) and (closes if self._is_upstream(run[0]) else opens):
            event.kind = EventKind.UTR_LENGTH
        else:
            event.including = tuple(
                junction
                for junction in gene.junctions
                if any(start < site < end for site in gene.spans[junction])
                and gene.reaches_gene(junction)
                and gene.reads[junction] >= 0.1 * self._spliced_reads_expected(run)
            )
            event.tie = Tie.SPLICED_READS if event.including else Tie.NONE

    def _spliced_reads_expected(self, run: list[int]) -> float:
        reach = sum(self.reach[window] for window in run)
        return self.gene.reads_of(run) * self.reach[-1] / reach

    def _name_exonic(self, event: Event, run: list[int]) -> None:
        gene = self.gene
        exonic = [window for window in run if gene.kinds[window] == Kind.EXON]
        opens, closes = self._edges(exonic)
        is_first, is_last = self._is_terminal(exonic[0], -1), self._is_terminal(exonic[-1], 1)
        one_exon = gene.regions[exonic[0]] == gene.regions[exonic[-1]]
        has_flank = len(exonic) < len(run)
        event.novel = has_flank or (False if gene.exons else None)
        at_an_end = (is_first and not closes) or (is_last and not opens)
        # With junctions, another terminal exon would have shown in them.
        if one_exon and (has_flank or at_an_end or (is_last and gene.junctions)):
            event.kind = EventKind.UTR_LENGTH
            if gene.exons and not has_flank:
                event.novel = not self._holds_an_end(exonic)
        elif is_first != is_last and ((opens and closes) or not one_exon):
            event.kind = END_KINDS[abs(gene.strand) * (1 if is_first else -1)]
            event.novel = None
        elif opens and closes and not is_first and not gene.junctions:
            event.kind, event.exact, event.novel = EventKind.CASSETTE_EXON, (True, True), None

    def _holds_an_end(self, run: list[int]) -> bool:
        """Whether a transcript starts or ends inside the exon, in or next to the run."""
        gene = self.gene
        near = [w for w in self.regions[gene.regions[run[0]]] if run[0] - 1 <= w <= run[-1] + 1]
        bounds = [bound for window in near for bound in gene.spans[window]]
        sites = {site for intron in gene.introns for site in intron}
        ends = {bound for exon in gene.exons for bound in exon} - sites
        return any(min(bounds) < end < max(bounds) for end in ends)

    def _edges(self, run: list[int]) -> tuple[bool, bool]:
        """Whether the run starts and ends where regions do."""
        first, last = (
            self.regions[self.gene.regions[run[0]]],
            self.regions[self.gene.regions[run[-1]]],
        )
        if self.gene.kinds[run[0]] == Kind.EXON:
            return run[0] == first[0], run[-1] == last[-1]
        kept = np.flatnonzero(self.kept)
        places = np.flatnonzero(self.all_windows["region"] == self.gene.regions[run[0]])
        return kept[run[0]] == places[0], kept[run[-1]] == places[-1]

    def _is_upstream(self, window: int) -> bool:
        return self.gene.regions[window] == self.all_windows["region"][0]

    def _is_terminal(self, window: int, side: int) -> bool:
        """Whether no intron follows the window's exon on its 5' (-1) or 3' (1) side."""
        gene = self.gene
        exon = gene.exon_at(gene.spans[window][0]) if gene.exons else None
        if exon is not None:
            right = int(side * (gene.strand or 1) > 0)
            return all(intron[1 - right] != exon[right] for intron in gene.introns)
        exons = self.all_windows["region"][self.all_windows["kind"] == Kind.EXON]
        return gene.regions[window] == exons[0 if side < 0 else -1]
