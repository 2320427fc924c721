"""The windows that were counted, and their importance to each model."""

import numpy as np

from isoshift.report.figure.scene import GREY, INK, PALE, SMALL_TEXT, Frame, Scene
from isoshift.report.figure.subject import Gene

STRIP_HEIGHT = 20


def draw_diagnostics(
    scene: Scene, top: float, frame: Frame, gene: Gene, spans: dict[int, list[float]]
) -> float:
    """`spans` has the left and right of each window in view, by its row."""
    windows = gene.windows
    scene.text(frame.left, top + 4, "Windows", size=SMALL_TEXT, colour=GREY)
    for is_exon, fill, half in ((True, INK, 2.75), (False, PALE, 1)):
        own = [
            (left + 0.15, right - 0.15)
            for row, (left, right) in spans.items()
            if (windows["kind"][row] in ("exon", "feature")) == is_exon
        ]
        scene.boxes(own, top + 12 - half, top + 12 + half, fill)
    top += 19
    for column in (name for name in windows if name.startswith("importance_")):
        values, model = np.nan_to_num(windows[column]), column.partition("_")[2]
        if not (most := values[list(spans)].max(initial=0)):
            continue
        title = "scan: \N{MINUS SIGN}log10 p" if model == "scan" else f"{model}: importance"
        scene.text(frame.left, top + 4, title, size=SMALL_TEXT, colour=GREY)
        base = top + 11 + STRIP_HEIGHT
        for row, span in spans.items():
            if values[row] > 0:
                fill = INK if windows["feature_id"][row] == gene.row["top_window"] else PALE
                scene.boxes([span], base - STRIP_HEIGHT * values[row] / most, base, fill)
        ticks = [(base, "0"), (base - STRIP_HEIGHT, f"{most:.0f}" if most > 10 else f"{most:.2g}")]
        scene.y_axis(frame.left - 3, base - STRIP_HEIGHT, base, ticks)
        top = base + 5
    return top
