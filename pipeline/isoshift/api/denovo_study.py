"""Joining the stages of `denovo`."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from isoshift.api.assembling import check_classifying
from isoshift.api.studies import Study
from isoshift.cube.store import Cube
from isoshift.cube.writer import check_destination
from isoshift.inputs.read_sheet import read_libraries
from isoshift.inputs.sample_sheet import SheetSource
from isoshift.options import Options, option
from isoshift.pairs.assembly import plan_assembly
from isoshift.pairs.classification import Plan, plan_classifying, run_classifying
from isoshift.pairs.mapping.mapped import map_reads, mapping_steps
from isoshift.pairs.supertranscripts import writing
from isoshift.report.writing import write_report
from isoshift.results.folder import ResultsFolder, record_file
from isoshift.results.provenance import provenance
from isoshift.usage.mixtures import mixed_genes
from isoshift.usage.plan import UsagePlan
from isoshift_cluster.client import connect
from isoshift_cluster.digests import digest
from isoshift_cluster.estimates import StepEstimate, announce
from isoshift_cluster.runs import owning
from isoshift_cluster.storage import Location, read_json, remove_tree
from isoshift_schemas import __version__
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

COMMAND = "denovo"
USUAL_ASSEMBLY_BASES, READ_BASES_A_CONTIG_BASE = 2e8, 50


@dataclass(frozen=True)
class Origin(Options):
    """Recorded with each contrast's options, for its report."""

    pairs_folder: str = option("pairs", "The genes' folder, relative to the contrast's.")
    assembler: str | None = option(None, "Empty if the transcripts were given.")


class DenovoStudy(Study):
    """A study whose alignments and annotation are yet to be made."""

    def __init__(self, samples: SheetSource, out: Location, given: dict[str, Any]) -> None:
        # A superTranscript is all that is known of its gene, so it has no flanks.
        super().__init__(samples, out, given | {"flank": 0})
        self.libraries = read_libraries(self.sheet)
        self.pairs, self.cube = self.folder / "pairs", self.folder / "cube.zarr"
        bams = writing.bam_names(list(self.libraries.lanes))
        files = *writing.FILES, *bams
        self.aligned = ResultsFolder(self.folder / "supertranscripts", COMMAND, files)
        paths = [(self.aligned.path / name,) for name in bams]
        self.sheet = replace(self.sheet, files=dict(zip(self.libraries.lanes, paths, strict=True)))
        self.aligned.check()
        check_destination(self.cube)
        if self.cube.exists() and not (self.aligned.path / record_file(COMMAND)).exists():
            raise IsoshiftError(f"{self.cube}: not made by `isoshift denovo`; give another --out")
        self.assembly = None
        if given["transcripts"] is None:
            check_classifying(self.pairs, given)
            self.assembly = plan_assembly(self.libraries, self.folder, given)

    def estimate(self) -> pd.DataFrame:
        transcripts = self.assembly.finished() if self.assembly else self.given["transcripts"]
        if self.assembly and not transcripts:
            bases = min(USUAL_ASSEMBLY_BASES, self.libraries.bases() / READ_BASES_A_CONTIG_BASE)
            steps = [*self.assembly.steps(), *mapping_steps(self.libraries, int(bases))]
            return announce([*steps, writing.laying_out_step(self.libraries, int(bases))])
        plan = self._plan_genes(transcripts)
        if self._is_aligned(plan):
            return self.run(self.aligned.path / writing.ANNOTATION_FILE)
        return announce(self._steps(plan))

    def start_from_reads(self) -> pd.DataFrame:
        with owning(self.folder, COMMAND):
            transcripts = self.assembly.run() if self.assembly else self.given["transcripts"]
            plan = self._plan_genes(transcripts)
            seconds = sum(step.cpu_seconds for step in self._steps(plan))
            with connect(self.compute.cluster, self.compute.workers, seconds):
                if self._is_aligned(plan):
                    log.info("the genes are found and the reads are on them already")
                else:
                    self._align(plan, seconds)
                return self.run(self.aligned.path / writing.ANNOTATION_FILE)

    def _steps(self, plan: Plan) -> list[StepEstimate]:
        bases = int(plan.source.lengths.sum())
        return [*plan.steps(), writing.laying_out_step(self.libraries, bases)]

    def _plan_genes(self, transcripts: Location | None) -> Plan:
        given: dict[str, Any] = self.given | {"transcripts": transcripts, "out": self.pairs}
        return plan_classifying(proteins=None, expression=None, **given)

    def _request(self, plan: Plan) -> str:
        """A digest of all that the genes and alignments depend on. The design is no part of it."""
        others = plan.record["inputs"].keys() - self.libraries.fingerprints.keys()
        contents = sorted(plan.record["inputs"][name] for name in others), self.libraries.contents
        options = plan.record["options"] | {"workers": None, "cluster": None}
        return digest(__version__, contents, options)

    def _is_aligned(self, plan: Plan) -> bool:
        for folder in (self.aligned, plan.folder):
            record = read_json(folder.path / record_file(folder.command))
            if not record.get("complete") or record.get("request") != self._request(plan):
                return False
            if not all((folder.path / name).exists() for name in record["files"]):
                return False
        return True

    def _align(self, plan: Plan, seconds: float) -> None:
        request, source = {"request": self._request(plan)}, plan.source
        with self.aligned.working(self.compute, seconds) as steps:
            mapped = map_reads(steps, self.libraries, source.batches(), keep_hits=True)
            clusters = run_classifying(replace(plan, record=plan.record | request), mapped)
            write_report(self.pairs)
            with self.aligned.writing(provenance(COMMAND, plan.record["inputs"]) | request):
                remove_tree(self.cube)  # Its genes and alignments are being replaced.
                writing.write_supertranscripts(
                    steps, source.batches(), source.lengths, clusters, mapped, self.aligned.path
                )

    def _plans(self, cube: Cube) -> list[UsagePlan]:
        with (self.aligned.path / writing.MIXTURES_FILE).open("rb") as file:
            measures = pd.read_parquet(file)
        plans = []
        for plan in super()._plans(cube):
            mixed = np.isin(plan.genes.gene_ids, mixed_genes(measures, plan.design))
            plans.append(replace(plan, mixed=mixed, key=digest(plan.key, mixed)))
        return plans

    def _test(self, plans: list[UsagePlan], *recorded: Options) -> list[pd.DataFrame]:
        folder = self.pairs.name if self.folder in self.contrasts else f"../{self.pairs.name}"
        origin = Origin(folder, self.assembly.options.assembler if self.assembly else None)
        return super()._test(plans, *recorded, origin)
