"""The catalogue's columns that say what each event does, and the FASTA of the called ones."""

import logging
import re
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import pandas as pd

from isoshift.counting.layout import positions_in
from isoshift.counting.runs import enumerate_runs, run_starts
from isoshift.inputs.coding_bounds import END, START
from isoshift.inputs.sequence_ids import match_ids
from isoshift.splicing.consequences.batch import EXON, Batch
from isoshift.splicing.consequences.description import FORM_NAMES, Description, SwitchDescription
from isoshift.usage.plan import UsagePlan
from isoshift_cluster.steps import Steps
from isoshift_cluster.workspace import Part
from isoshift_schemas.cube import EXONS
from isoshift_schemas.event_tables import CONSEQUENCES, EventKind

log = logging.getLogger("isoshift")

COLUMNS = [column.name for column in CONSEQUENCES]
EVENTS_A_TASK = 10_000
FASTA_LINE = 80


def with_consequences(
    plan: UsagePlan, events: pd.DataFrame, arrays: dict[str, np.ndarray], steps: Steps
) -> tuple[pd.DataFrame, pd.Series]:
    """`events` with the columns, and by row the FASTA records of those that are called."""
    source, rows = _Source(plan, events, arrays), np.flatnonzero(events["is_listed"])
    cells, records = np.full((len(events), len(COLUMNS)), "", object), {}
    if plan.reference is not None:
        # Here and not on workers, since a genome without an index can only be read from its start.
        log.info("reading %s", plan.reference.path)
        contigs = source.contigs[source.gene[rows]]
        left = {name: rows[own] for name, own in pd.Series(rows).groupby(contigs).indices.items()}
        is_called = (events["q_value"] < plan.options.fdr).to_numpy()
        labels = events[["event_id", "gene_name"]].to_numpy(object)
        for name, contig in plan.reference.contigs():
            if (own := left.pop(name, None)) is None:
                continue
            for row, found in zip(own, source.batch(own).descriptions(contig), strict=True):
                cells[row] = _cells(found)
                if found and is_called[row]:
                    records[row] = "".join(_records(found, name, *labels[row]))
        rows = np.sort(np.concatenate([rows[:0], *left.values()]))
    if len(rows):
        starts = run_starts(source.gene[rows])
        parts = np.split(rows, starts[run_starts(starts // EVENTS_A_TASK)][1:])
        tasks = {f"{own[0]}-{own[-1]}+{len(own)}": source.batch(own) for own in parts}
        text = steps.gather("describing events", describe_events, tasks)["cells"].tobytes().decode()
        cells[rows] = np.array(text.split("\t")[:-1], object).reshape(len(rows), -1)
    cells[cells == ""] = None
    table = pd.DataFrame(cells, events.index, COLUMNS, dtype="string")
    return pd.concat([events, table], axis=1), pd.Series(records, dtype=object)


def describe_events(batch: Batch) -> Part:
    """One text for all, since fixed-width text would be as wide as its longest cell."""
    text = "".join("\t".join(_cells(found)) + "\t" for found in batch.descriptions())
    return {"cells": np.frombuffer(text.encode(), np.uint8)}


def _cells(found: Description | SwitchDescription | None) -> list[str]:
    cells = found.cells() if found else {}
    return [cells.get(name) or "" for name in COLUMNS]


def _records(
    found: Description | SwitchDescription, contig: str, event_id: str, gene_name: str
) -> Iterator[str]:
    locus = found.locus
    assert locus.bases is not None
    for name, form in zip(FORM_NAMES, found.forms(), strict=False):
        pieces = list(map(locus.bases, form.exons))
        words = [f"{event_id}|{name}", f"gene={gene_name}"]
        words.append(f"exons={contig}:" + ",".join(map(locus.text, form.exons)))
        words.append("junctions=" + ",".join(map(str, accumulate(map(len, pieces[:-1])))))
        yield ">" + " ".join(re.sub(r"\s", "_", word) for word in words) + "\n"
        bases = "".join(pieces)
        yield from (bases[at : at + FASTA_LINE] + "\n" for at in range(0, len(bases), FASTA_LINE))


class _Source:
    """All that batches are cut from. Where a gene is annotated, that gives its place."""

    def __init__(
        self, plan: UsagePlan, events: pd.DataFrame, arrays: dict[str, np.ndarray]
    ) -> None:
        cube, self.arrays, self.gene = plan.cube, arrays, arrays["entry"]["gene"]
        exons = cube.exons
        if exons is None:
            exons = pd.DataFrame(columns=[own.name for own in EXONS.columns if not own.optional])
        gene = positions_in(pd.Series(plan.genes.gene_ids, dtype=str), exons["gene_id"])
        transcript, ids = pd.factorize(exons["transcript_id"])
        rows = np.flatnonzero(np.isin(gene, self.gene))
        rows = rows[np.lexsort((transcript[rows], gene[rows]))]
        self.transcript_ids, self.knows_coding = np.asarray(ids, object), END in exons

        places = cube.windows[["chrom", "strand"]].iloc[plan.genes.bounds[:-1]].to_numpy(object)
        firsts = rows[run_starts(gene[rows])]
        places[gene[firsts]] = exons[["chrom", "strand"]].iloc[firsts].to_numpy(object)
        self.contigs, self.is_reverse = places[:, 0], places[:, 1] == "-"

        self.exons = np.zeros(len(rows), EXON)
        self.exons["gene"], self.exons["transcript"] = gene[rows], transcript[rows]
        for name in {"start", "end", START, END}.intersection(exons):
            self.exons[name] = exons[name].to_numpy()[rows]
        # DEXSeq may join genes of both strands, and only those of one can be read.
        sense = [(exons["strand"] == own).to_numpy(bool)[rows] for own in "-+"]
        self.exons[END] *= np.where(self.is_reverse[gene[rows]], *sense)

        self.exon_genes = gene[rows]
        self.switches = self._switches(events)
        self.listed = np.zeros((len(events), 0), np.int64)
        if cube.forms is not None:
            # A lone row has no second form.
            forms = arrays["windows"][:, :, 0]
            bounds = cube.forms.to_numpy(np.int64)[forms]
            bounds[forms.min(axis=1) < 0] = 0
            self.listed = bounds.reshape(*forms.shape, bounds.shape[2] // 2, 2)
        self.junction_bounds = np.append(0, arrays["junction_count"].cumsum())
        self.has_junctions = cube.has_junctions or cube.rows_are == "junctions"

    def _switches(self, events: pd.DataFrame) -> np.ndarray:
        """Under the annotation's ids, which a table may give with versions or other fields."""
        switches = np.full((len(events), 2), "", object)
        if (rows := (events["event"] == EventKind.ISOFORM_SWITCH).to_numpy()).any():
            labels = events.loc[rows, ["windows", "against"]].to_numpy(object).ravel()
            if len(self.transcript_ids):
                codes, distinct = pd.factorize(labels)
                own, known = (pd.Series(ids, dtype=str) for ids in (distinct, self.transcript_ids))
                found = match_ids(own, own.str[:0], known)[codes]
                labels = np.where(found >= 0, self.transcript_ids[found], labels)
            switches[rows] = labels.reshape(-1, 2)
        return switches

    def batch(self, rows: np.ndarray) -> Batch:
        genes = np.unique(self.gene[rows])
        starts, ends = (self.exon_genes.searchsorted(genes, side) for side in ("left", "right"))
        exons = self.exons[_ranges(starts, ends - starts)]
        counts = self.arrays["junction_count"][rows] * self.has_junctions
        used = np.unique(exons["transcript"])
        return Batch(
            self.arrays["entry"][rows],
            self.is_reverse[self.gene[rows]],
            counts,
            self.switches[rows],
            self.listed[rows],
            self.arrays["junction"][_ranges(self.junction_bounds[rows], counts)],
            exons,
            dict(zip(used.tolist(), self.transcript_ids[used], strict=True)),
            self.knows_coding,
        )


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    run, step = enumerate_runs(lengths)
    return starts[run] + step
