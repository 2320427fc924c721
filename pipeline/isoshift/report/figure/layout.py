"""A whole figure: its heading, the gene's tracks, the samples' panel and the caption."""

from collections.abc import Callable

import numpy as np

from isoshift.report import wording
from isoshift.report.figure import rows
from isoshift.report.figure.axis import Axis
from isoshift.report.figure.coverage import Coverage, counted_coverage
from isoshift.report.figure.diagnostics import draw_diagnostics
from isoshift.report.figure.locus import find_locus
from isoshift.report.figure.models import draw_models, draw_overview
from isoshift.report.figure.samples import SampleValues, draw_samples, drawn_samples, panel_width
from isoshift.report.figure.sashimi import draw_tracks
from isoshift.report.figure.scene import GREY, HIGHLIGHT, Frame, Scene, shortened, wrapped
from isoshift.report.figure.subject import Gene, Study, Subject, View
from isoshift.splicing.event import Span
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.event_tables import EventKind

MARGIN, AXIS_WIDTH, GUTTER = 4, 36, 16
PANEL_HEIGHT, CAPTION_TEXT = 105, 6.5
NARROWEST_BESIDE, MOST_GROUPS_BESIDE = 400, 6
"""Beyond these, the samples' panel goes under the tracks."""
LEAST_STRETCH, MOST_STRETCH = 0.45, 100.0

CoverageReader = Callable[[Gene, Span], Coverage | None]


class Layout:
    def __init__(
        self, subject: Subject, study: Study, view: View, read: CoverageReader | None = None
    ) -> None:
        """`read` may give finer coverage than the results hold."""
        self.subject, self.study, self.view = subject, study, view
        gene, is_junctions = subject.gene, study.rows_are == "junctions"
        has_order = study.rows_are in ("windows", "parts") or (
            study.rows_are == "features" and len(gene.counts) > rows.MOST_BARS
        )
        self.locus = self.coverage = None
        if gene.span and (is_junctions or (has_order and gene.is_tiled)):
            self.locus, self.tracks = find_locus(subject, view), self._genome
            if not is_junctions:
                self.coverage = (read and read(gene, self.locus.span)) or counted_coverage(
                    gene, study, self.locus, view.groups
                )
        else:
            self.tracks = self._steps if has_order or view.diagnostics else self._bars
        self.samples = self._sample_values()

    def scene(self) -> Scene:
        if (height := self.view.height) is None:
            return self._compose(1 if len(self.view.groups) <= MOST_GROUPS_BESIDE else 0.5)
        low, high = LEAST_STRETCH, MOST_STRETCH
        if (least := self._compose(low).height) > height:
            raise IsoshiftError(
                f"--height is too small for this figure; give {np.ceil(least / 7.2) / 10:g} or "
                "more, or draw fewer --groups"
            )
        while high - low > 0.005:
            middle = (low + high) / 2
            low, high = (middle, high) if self._compose(middle).height <= height else (low, middle)
        return Scene(self.view.width, height, self._compose(low).marks)

    @property
    def caption(self) -> str:
        event = self.subject.event
        return (
            wording.event_caption(event, self.study.groups)
            if event
            else wording.gene_caption(self.subject.gene.row)
        )

    @property
    def key(self) -> str:
        """How to read the figure."""
        if (locus := self.locus) is None:
            spread = "bands" if self.tracks == self._steps else "whiskers"
            return (
                f"Group means as observed; {spread} are one standard deviation. {self.samples.key}"
            )
        parts = [f"Depth is the group's mean, {self.coverage.how}."] if self.coverage else []
        if self.coverage and self.coverage.masked.any():
            parts.append("Grey is another gene's exon.")
        if locus.arcs:
            known = locus.annotated
            has_novel = known is not None and any(j[:2] not in known for j in locus.arcs)
            dashes = ", dashed if unannotated" * has_novel
            parts.append(f"Arcs give the spliced reads in an average sample{dashes}.")
        if any(own.coding and own.coding[1] for own in locus.transcripts):
            parts.append("Coding regions are thick.")
        return " ".join([*parts, self.samples.key])

    def _compose(self, stretch: float) -> Scene:
        """`stretch` scales the parts whose height is free."""
        view, gene = self.view, self.subject.gene
        scene, room = Scene(view.width), view.width - 2 * MARGIN
        scene.text(MARGIN, 9, shortened(gene.row["gene_name"], room, 10, True), size=10, bold=True)
        top = 16.0
        for line in wrapped(wording.subtitle(gene.row, self.subject.event), room):
            scene.text(MARGIN, top + 4, line, colour=GREY)
            top += 9
        top, right = top + 5, view.width - MARGIN
        panel = 150.0 if self.study.trait else panel_width(self.study, view)
        if view.width >= NARROWEST_BESIDE and len(view.groups) <= MOST_GROUPS_BESIDE:
            panel = min(panel, 0.36 * view.width)
            bottom = self.tracks(scene, top, Frame(AXIS_WIDTH, right - panel - GUTTER), stretch)
            tall = float(np.clip(bottom - top - 46, 80, 1.4 * PANEL_HEIGHT * max(1, stretch)))
            frame = Frame(right - panel, right)
        else:
            top = bottom = self.tracks(scene, top, Frame(AXIS_WIDTH, right - 6), stretch) + 6
            tall = max(80, PANEL_HEIGHT * stretch)
            left = max(MARGIN + 12, (view.width - panel - 40) / 2)
            frame = Frame(left, min(right - 6, left + panel + 40))
        lowest = draw_samples(scene, top, tall, frame, self.samples, self.study, view)
        bottom = max(bottom, lowest)
        if view.caption:
            for line in wrapped(f"{self.caption} {self.key}", room, CAPTION_TEXT):
                scene.text(MARGIN, bottom + 9, line, size=CAPTION_TEXT, colour=GREY)
                bottom += 8.5
            bottom += 4
        scene.height = round(bottom + MARGIN, 1)
        return scene

    def _genome(self, scene: Scene, top: float, frame: Frame, stretch: float) -> float:
        gene, locus, event = self.subject.gene, self.locus, self.subject.stretch
        assert locus is not None
        shaded = [event] if event else []
        cuts = [bound for span in (*shaded, *(j[:2] for j in locus.arcs)) for bound in span]
        axis = Axis(locus.span, locus.exons, gene.strand, frame, cuts)
        first = draw_overview(scene, top, frame, locus, gene.strand, event)
        top = draw_tracks(scene, first, axis, locus, self.coverage, self.study, self.view, stretch)
        top = draw_models(scene, top, axis, locus, event)
        if self.view.diagnostics:
            bounds = zip(gene.windows["start"].tolist(), gene.windows["end"].tolist(), strict=True)
            spans = {row: own for row, span in enumerate(bounds) for own in axis.spans([span])}
            top = draw_diagnostics(scene, top, frame, gene, spans)
        scene.boxes(axis.spans(shaded), first, top, HIGHLIGHT, behind=True)
        strand = {"+": " (+ strand)", "-": " (\N{MINUS SIGN} strand)"}.get(gene.strand, "")
        chrom = f"chromosome {gene.chrom}" if len(gene.chrom) <= 3 else gene.chrom
        title = f"Position on {chrom}{strand}, with introns compressed"
        if self.study.is_assembled:
            title = "Position on the superTranscript, whose introns are placeholders"
        return scene.x_axis(frame, top, axis.ticks(shaded + (locus.exons or [locus.span])), title)

    def _steps(self, scene: Scene, top: float, frame: Frame, stretch: float) -> float:
        subject, shown = self.subject, rows.shown_rows(self.subject, self.view)
        edges, total = np.linspace(*frame, len(shown) + 1), len(subject.gene.counts)
        spans = {row: edges[n : n + 2].tolist() for n, row in enumerate(shown.tolist())}
        first = rows.draw_legend(scene, top, frame, self.study, self.view)
        top = rows.draw_steps(scene, first, edges, shown, subject.gene, self.view, stretch)
        if self.view.diagnostics:
            top = draw_diagnostics(scene, top, frame, subject.gene, spans)
        shaded = [spans[row] for row in rows.event_rows(subject) if row in spans]
        scene.boxes([(a, b + 0.2) for a, b in shaded], first, top, HIGHLIGHT, behind=True)
        title = "Features in the table's order"
        title += f" ({len(shown)} of {total} shown)" * (len(shown) < total)
        return scene.x_axis(frame, top, rows.row_ticks(edges, shown, subject), title)

    def _bars(self, scene: Scene, top: float, frame: Frame, stretch: float) -> float:
        frame = Frame(MARGIN, frame.right)
        top = rows.draw_legend(scene, top, frame, self.study, self.view)
        return rows.draw_bars(scene, top, frame, self.subject, self.view, stretch)

    def _sample_values(self) -> SampleValues:
        gene, event, psi, study = (
            self.subject.gene,
            self.subject.event,
            self.subject.psi,
            self.study,
        )
        is_drawn = drawn_samples(study, self.view)
        dots = "Dots are samples" if is_drawn.all() else f"Dots are {is_drawn.sum()} of the samples"
        dots += ", joined within pairs" * (study.pairs is not None)
        marks = "the black line joins" if study.trait else "black lines mark"
        if event is None or psi is None or self.view.diagnostics:
            measure, factor = rows.measure_of(gene)
            values = gene.profile.top_values * factor
            known = [
                values[(study.sample_groups == group) & np.isfinite(values)]
                for group in range(len(study.groups))
            ]
            medians = [float(np.median(own)) if len(own) else None for own in known]
            key = f"{dots}, and {marks} the medians."
            values = np.where(is_drawn, values, np.nan)
            return SampleValues(
                ["Top window", gene.row["top_window"]], measure, values, medians, False, key
            )
        measure = "Share of the counts" if event["measure"] == "counts" else "PSI"
        if event["event"] == EventKind.ISOFORM_SWITCH:
            measure = "Share of the two"
        fitted = [event[f"usage_{group}"] for group in study.groups]
        key = f"{dots}, and {marks} the model's estimates."
        if absent := (np.isnan(psi) & np.isin(study.sample_groups, self.view.groups)).sum():
            key += f" Reads are too few for a dot in {wording.counted(absent, 'sample')}."
        title = [wording.change_and_q(event)]
        if len(study.groups) > 2 and wording.compared_groups(event, study.groups):
            title.append(event["direction"])
        return SampleValues(title, measure, np.where(is_drawn, psi, np.nan), fitted, True, key)
