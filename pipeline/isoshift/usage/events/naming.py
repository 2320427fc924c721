"""One called gene's events, as rows of plain values."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from isoshift.usage.artefacts import Libraries
from isoshift.usage.design import Design
from isoshift.usage.eligibility import testable
from isoshift.usage.events.choice import Choice
from isoshift.usage.events.evidence import Evidence
from isoshift.usage.events.structure import Structure
from isoshift.usage.genes import Gene
from isoshift_schemas.usage_tables import Status

EXACT = {(True, True): "both", (True, False): "start", (False, True): "end"}


def events_of(
    gene: Gene,
    exon_rows: list[list[int]],
    strand: int,
    design: Design,
    libraries: Libraries,
    read_length: float,
) -> list[dict[str, Any]]:
    status, kept = testable(gene, design)
    tested = gene.only(kept)
    if status != Status.TESTED:  # The published protocol calls some such genes.
        return []
    structure = Structure.of(tested, exon_rows, strand)
    evidence = Evidence(tested, design, libraries, read_length)
    if not evidence.has_contrast:
        return []
    choice = Choice(structure, evidence, gene.features, kept)
    events = choice.events()
    found = evidence.compare([event.part for event in events], [event.whole for event in events])
    margins = stdtrit(found.df, 0.975) * found.error
    rows = []
    for index, event in enumerate(events):
        difference = found.usage[index, found.high[index]] - found.usage[index, found.low[index]]
        if index and not difference > margins[index]:
            continue
        windows = choice.footprints.windows_of(event)
        usage = found.usage[index].clip(0, 1 if event.measure == "junctions" else np.inf)
        introns = sorted(structure.spans[junction] for junction in event.junctions)
        rows.append(
            {
                "gene": gene.number,
                "event": event.kind.value,
                "start": event.span[0] + 1,
                "end": event.span[1],
                "exact": EXACT.get(event.exact, "neither"),
                "novel": -1 if event.novel is None else int(event.novel),
                "tie": event.tie.value,
                "usage": usage,
                "measure": event.measure,
                "high": found.high[index],
                "low": found.low[index],
                "margin": margins[index],
                "inclusion_reads": structure.reads_of(event.including),
                "exclusion_reads": structure.reads_of(event.excluding),
                "window_counts": structure.reads_of(windows),
                "window_rows": tested.features["row"][[windows[0], windows[-1]]]
                if windows
                else [-1, -1],
                "junctions": ",".join(f"{start + 1}-{end}" for start, end in introns),
            }
        )
    return rows
