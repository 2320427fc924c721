"""Setting a catalogue beside the brute-force translation."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd

import isoshift
from isoshift.inputs.genome import Contig
from isoshift.splicing.consequences.batch import EXON, JUNCTION, Batch
from isoshift.splicing.entries import ENTRY, EVENT_KINDS, TIES
from tests.consequences import studies
from tests.consequences.translation import fate_in, frame_in, has, region_in

FORMS = {"neither": (0, 0), "inclusion": (1, 0), "exclusion": (0, 1), "both": (1, 1)}
REGIONS = ["coding", "start_codon", "stop_codon", "five_prime_utr", "three_prime_utr"]


def rows_of(folder):
    catalogue = isoshift.read_results(folder).catalogue.astype(object)
    return list(catalogue.where(catalogue.notna(), None).itertuples())


def from_rmats(folder, events, annotation, **options):
    """Every event that rMATS can describe, with its row of the catalogue."""
    tables, labels = studies.write_rmats(folder, events)
    isoshift.import_(tables, folder / "cube.zarr", annotation)
    names = [f"SAMPLE_{group}_{number}" for group in "12" for number in "12"]
    sheet = studies.SHEET.assign(sample=names)
    isoshift.test(folder / "cube.zarr", sheet, folder / "out", workers=1, **options)
    rows = {row.windows: row for row in rows_of(folder / "out")}
    pairs = [(event, rows[label]) for label, event in labels.items()]
    # In such a table, PSI is that of the 5' one of two exclusive exons.
    return [
        (replace(event, inclusion=event.exclusion, exclusion=event.inclusion), row)
        if event.kind == "mutually_exclusive_exons" and row.strand == "-"
        else (event, row)
        for event, row in pairs
    ]


def from_junctions(events, exons, genome):
    """Every event, described from its introns as if reads had shown them. `exons` are a cube's."""
    for event, transcript in events.items():
        own = exons[exons["gene_id"] == event.gene]
        rows, (numbers, names) = np.zeros(len(own), EXON), pd.factorize(own["transcript_id"])
        for name in EXON.names[2:]:
            rows[name] = own[name]
        rows["transcript"] = numbers
        introns = [[(a[1], b[0] - 1) for a, b in pairwise(form)] for form in event.forms]
        entry = np.zeros(1, ENTRY)
        entry["kind"], entry["tie"] = EVENT_KINDS.index(event.kind), TIES.index("spliced_reads")
        entry["span"], entry["exact"] = (event.start - 1, event.end), True
        if event.kind in ("alt_donor", "alt_acceptor"):
            entry["rival"] = introns[1][0]
        elif event.kind == "mutually_exclusive_exons":
            entry["rival"] = introns[1][0][1], introns[1][1][0]
        junctions = [(side, *intron, 1) for side in (0, 1) for intron in introns[side]]
        batch = Batch(
            entry,
            np.array([transcript.strand == "-"]),
            np.array([len(junctions)]),
            np.array([["", ""]]),
            np.zeros(0),
            np.array(junctions, JUNCTION),
            np.sort(rows, order=["transcript", "start"]),
            dict(enumerate(names)),
            knows_coding=True,
        )
        bases = genome[transcript.chrom]
        [found] = batch.descriptions(Contig("", len(bases), lambda a, b, own=bases: own[a:b]))
        cells = dict.fromkeys(["frame", "premature_stop", "nmd"]) | found.cells()
        yield event, SimpleNamespace(event_id=event, **cells)


def found_in(folder, events):
    """The events that the catalogue has with the same flanks, each with its row."""
    rows = {}
    for row in rows_of(folder):
        flanks = [row.upstream_exon, row.downstream_exon][:: 1 if row.strand == "+" else -1]
        if all(flanks):
            sites = int(flanks[0].split("-")[1]), int(flanks[1].split("-")[0])
            rows[row.gene_id, row.event, row.start, row.end, *sites] = row
    keys = {
        own: (own.gene, own.kind, own.start, own.end, own.inclusion[0][0], own.inclusion[-1][1])
        for own in events
    }
    return [(own, rows[key]) for own, key in keys.items() if key in rows]


def compare(pairs, transcripts):
    """How many calls of each kind were checked, and the disagreements."""
    counts, faults, by_gene = Counter(), [], defaultdict(list)
    for transcript in transcripts.values():
        by_gene[transcript.gene].append(transcript)
    for event, row in pairs:
        counts["events"] += 1
        for name, called, true in _checks(event, row, by_gene[event.gene], transcripts):
            counts[f"{name}: {true}"] += 1
            if called != true:
                faults.append((row.event_id, name, called, true))
    return counts, faults


def _checks(event, row, members, transcripts):
    holders = [[own for own in members if has(own, form)] for form in event.forms]
    cells = row.inclusion_transcripts, row.exclusion_transcripts
    for group, others, cell in zip(holders, holders[::-1], cells, strict=True):
        named = [own.name in (cell or "").split(",") for own in (*group, *others)]
        yield "transcripts", named == [True] * len(group) + [False] * len(others), True
    stable = [[own for own in group if own.stop and not own.decays] for group in holders]
    frames = {frame_in(own, event) for own in stable[0] + stable[1]}
    if frames:
        yield "frame", row.frame, min(frames - {None}, default=None)
        regions = {region_in(own, event) for own in stable[0] + stable[1]}
        yield "region", row.region, next(own for own in REGIONS if own in regions)
    if frames - {None}:
        yield "judged", bool(row.premature_stop and row.nmd), True
    template = transcripts.get(row.template_transcript)
    if not frames:
        yield "frame", row.frame, template and frame_in(template, event)
    if row.nmd is None:
        return
    for side, form in enumerate(event.forms):
        is_early, decays = fate_in(template, form)
        # An annotated transcript may decay for a reason that lies elsewhere.
        victims = [own for own in holders[side] if own.stop and own.decays]
        cured = [own for own in victims if not fate_in(own, event.forms[1 - side])[1]]
        is_cause = bool(cured) and not stable[side]
        yield "decay", FORMS[row.nmd][side], is_cause or (decays and not stable[side])
        if row.premature_stop:
            usual = template.order(template.stop[-1])
            goes_on = any(own.order(own.stop[-1]) >= usual for own in stable[side])
            yield "stop", FORMS[row.premature_stop][side], is_cause or (is_early and not goes_on)
