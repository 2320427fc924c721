"""Reads through fastp and an assembler, ready for `classify`."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from upath import UPath

from isoshift.inputs.read_sheet import Lane, Libraries
from isoshift.options import ComputeOptions
from isoshift.pairs.assembly_options import AssembleOptions
from isoshift.pairs.programs import find_programs, run_program
from isoshift.results.folder import ResultsFolder
from isoshift.results.provenance import provenance
from isoshift_cluster.digests import digest
from isoshift_cluster.estimates import StepEstimate
from isoshift_cluster.resources import granted_cores, granted_memory
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import is_local, locate
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

COMMAND = "pairs assemble"
FOLDER = "assembly"
TRANSCRIPTS = "transcripts.fasta"
SECONDS_A_BASE, BYTES_A_BASE, DISK_BYTES_A_BASE = 1e-6, 2, 3


def _rnaspades(lanes: Sequence[Sequence[Path]], cores: int, gibibytes: int) -> list[Any]:
    words = ["-o", ".", "-t", cores, "-m", gibibytes]
    for files in lanes:
        flags = ["--pe-1", "--pe-2"] if len(files) == 2 else ["--s"]
        for flag, file in zip(flags, files, strict=True):
            words += [flag, 1, file]
    return words


def _trinity(lanes: Sequence[Sequence[Path]], cores: int, gibibytes: int) -> list[Any]:
    words = ["--seqType", "fq", "--CPU", cores, "--max_memory", f"{gibibytes}G"]
    # Its check for a newer version would use the network.
    words += ["--output", "trinity", "--full_cleanup", "--no_version_check"]
    flags = ["--left", "--right"] if len(lanes[0]) == 2 else ["--single"]
    for flag, files in zip(flags, zip(*lanes, strict=True), strict=True):
        words += [flag, ",".join(map(str, files))]
    return words


# Each one's program, its folder, its arguments and the file that it makes.
ASSEMBLERS = {
    "rnaspades": ("rnaSPAdes", "spades", _rnaspades, TRANSCRIPTS),
    "trinity": ("Trinity", "trinity", _trinity, "trinity.Trinity.fasta"),
}


@dataclass(frozen=True)
class Assembly:
    """Checked inputs and programs. Making one writes nothing."""

    libraries: Libraries
    folder: ResultsFolder
    programs: dict[str, str]
    options: AssembleOptions
    computing: ComputeOptions

    def steps(self) -> list[StepEstimate]:
        bases, tasks = self.libraries.bases(), len(self._lanes()) + 1
        seconds, memory = bases * SECONDS_A_BASE, bases * BYTES_A_BASE
        return [StepEstimate("assembling", tasks, seconds, 0, memory, bases * DISK_BYTES_A_BASE)]

    def run(self) -> Path:
        """Returns the transcripts."""
        record = provenance(COMMAND, self.libraries.fingerprints, self.options, self.computing)
        with self.folder.writing(record):
            return self._assemble([self._trim(*lane) for lane in self._lanes().items()])

    def finished(self) -> Path | None:
        """The transcripts, if these reads have been assembled already."""
        folder = Path(self.folder.path.path) / ASSEMBLERS[self.options.assembler][1]
        return folder / TRANSCRIPTS if self._key in Workspace(locate(folder)).finished() else None

    @property
    def _key(self) -> str:
        return f".{digest(list(self._lanes()), list(self.libraries.fingerprints.values()))}"

    @property
    def _cores(self) -> int:
        return self.computing.workers or granted_cores()

    def _lanes(self) -> dict[str, Lane]:
        lanes = (lane for own in self.libraries.lanes.values() for lane in own)
        return {
            f"{number}_{re.sub(r'[^A-Za-z0-9]+', '_', lane[0].name.partition('.')[0])}": lane
            for number, lane in enumerate(lanes, start=1)
        }

    def _step(self, name: str, work: Callable[[Path], None]) -> Path:
        folder = Path(self.folder.path.path) / name

        def afresh(_: None) -> Part:
            log.info("%s: running, with its log in %s", name, folder)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            work(folder)
            return {}

        # Each program takes all of this machine's cores, so no cluster runs it.
        Steps(None, Workspace(locate(folder))).run(name, afresh, {self._key: None})
        return folder

    def _trim(self, name: str, files: Lane) -> list[Path]:
        names = [f"reads_{mate}.fq.gz" for mate in range(1, len(files) + 1)]

        def work(folder: Path) -> None:
            words = ["--thread", min(16, self._cores), "--compression", 1]
            for mate, (given, trimmed) in enumerate(zip(files, names, strict=True), start=1):
                words += [f"--in{mate}", given.path, f"--out{mate}", trimmed]
            run_program(self.programs["fastp"], words, folder)
            report = json.loads((folder / "fastp.json").read_text())["summary"]
            before, after = (report[f"{at}_filtering"]["total_reads"] for at in ("before", "after"))
            if not after:
                raise IsoshiftError(f"{files[0]}: no read passes trimming; check its qualities")
            log.info("%s: %d of %d reads pass trimming", name, after, before)

        folder = self._step(f"trimmed/{name}", work)
        return [folder / trimmed for trimmed in names]

    def _assemble(self, lanes: Sequence[Sequence[Path]]) -> Path:
        program, name, arguments, made = ASSEMBLERS[self.options.assembler]

        def work(folder: Path) -> None:
            words = arguments(lanes, self._cores, max(1, granted_memory() >> 30))
            run_program(self.programs[program], words, folder)
            if not (folder / made).is_file() or not (folder / made).stat().st_size:
                raise IsoshiftError(f"{folder}: {program} assembled nothing; give more reads")
            (folder / made).rename(folder / TRANSCRIPTS)

        return self._step(name, work) / TRANSCRIPTS


def plan_assembly(libraries: Libraries, out: UPath, given: dict[str, Any]) -> Assembly:
    options, files = AssembleOptions.of(given), libraries.files
    program, name, _, _ = ASSEMBLERS[options.assembler]
    folder = ResultsFolder(out / FOLDER, COMMAND, ("trimmed", *(a[1] for a in ASSEMBLERS.values())))
    if remote := [path for path in (folder.path, *files) if not is_local(path)]:
        raise IsoshiftError(f"{remote[0]}: the assembler needs local files; give a local path")
    if own := [file for file in files if file.is_relative_to(folder.path)]:
        raise IsoshiftError(f"{own[0]}: the assembly would replace it; give another --out")
    if other := [file for file in files if file.suffix.lower() in (".bz2", ".xz")]:
        raise IsoshiftError(f"{other[0]}: fastp cannot read this; compress it with gzip")
    # Trinity puts paths into shell commands as they are.
    if name == "trinity" and (found := re.search(r"[^\w/.+@=:-]", folder.path.path)):
        raise IsoshiftError(f"{out}: Trinity cannot have {found[0]!r} in a path; change --out")
    kinds = {len(lane) for lanes in libraries.lanes.values() for lane in lanes}
    if name == "trinity" and len(kinds) > 1:
        raise IsoshiftError(
            "Trinity cannot take single and paired reads together; use --assembler rnaspades"
        )
    folder.check()
    programs = find_programs("fastp", program, "minimap2")
    return Assembly(libraries, folder, programs, options, ComputeOptions.of(given))
