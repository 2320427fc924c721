"""`pairs assemble`: reads through fastp, rnaSPAdes and salmon, ready for `classify`."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from upath import UPath

from isoshift.options import ComputeOptions
from isoshift.pairs.classification import classified_folder
from isoshift.pairs.model import load_model, model_path
from isoshift.pairs.options import CallOptions, CompareOptions
from isoshift.pairs.programs import find_programs, run_program
from isoshift.results.folder import ResultsFolder
from isoshift.results.provenance import provenance
from isoshift_cluster.digests import digest, fingerprints
from isoshift_cluster.resources import granted_cores, granted_memory
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import Location, Locations, is_local, locate, locate_all
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

COMMAND = "pairs assemble"
FOLDER = "assembly"
STEPS = ("trimmed", "spades", "salmon")
_FIRST_MATES = re.compile(r"(?<=[._])(R?)1(?=(_\d+)?\.f(ast)?q)")


@dataclass(frozen=True)
class _Assembler:
    programs: dict[str, str]
    folder: Path
    cores: int
    inputs: str
    """A digest of the reads; a step made from other reads is done again."""

    def step(self, name: str, work: Callable[[Path], None]) -> Path:
        folder = self.folder / name

        def afresh(_: None) -> Part:
            log.info("%s: running, with its log in %s", name, folder)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            work(folder)
            return {}

        # Each program takes all of this machine's cores, so no cluster runs it.
        Steps(None, Workspace(locate(folder))).run(name, afresh, {f".{self.inputs}": None})
        return folder

    def trim(self, name: str, files: Sequence[UPath]) -> list[Path]:
        names = [f"reads_{mate}.fq.gz" for mate in range(1, len(files) + 1)]

        def work(folder: Path) -> None:
            words = ["--thread", min(16, self.cores), "--compression", 1]
            for mate, (given, trimmed) in enumerate(zip(files, names, strict=True), start=1):
                words += [f"--in{mate}", given.path, f"--out{mate}", trimmed]
            run_program(self.programs["fastp"], words, folder)
            report = json.loads((folder / "fastp.json").read_text())["summary"]
            before, after = (report[f"{at}_filtering"]["total_reads"] for at in ("before", "after"))
            if not after:
                raise IsoshiftError(f"{files[0]}: no read passes trimming; check that it is FASTQ")
            log.info("%s: %d of %d reads pass trimming", name, after, before)

        folder = self.step(f"trimmed/{name}", work)
        return [folder / trimmed for trimmed in names]

    def assemble(self, samples: Sequence[Sequence[Path]]) -> Path:
        def work(folder: Path) -> None:
            words = ["-o", ".", "-t", self.cores, "-m", max(1, granted_memory() >> 30)]
            for files in samples:
                flags = ["--pe-1", "--pe-2"] if len(files) == 2 else ["--s"]
                for flag, file in zip(flags, files, strict=True):
                    words += [flag, 1, file]
            run_program(self.programs["rnaSPAdes"], words, folder)
            transcripts = folder / "transcripts.fasta"
            if not transcripts.is_file() or not transcripts.stat().st_size:
                raise IsoshiftError(f"{folder}: rnaSPAdes assembled nothing; give more reads")

        return self.step("spades", work) / "transcripts.fasta"

    def quantify(self, transcripts: Path, samples: dict[str, list[Path]]) -> list[Path]:
        def salmon(name: str, words: list[Any]) -> Path:
            words = ["--no-version-check", *words, "-p", self.cores]
            return self.step(
                name, lambda folder: run_program(self.programs["salmon"], words, folder)
            )

        index = salmon("salmon/index", ["index", "-t", transcripts, "-i", ".", "--keepDuplicates"])
        tables = []
        for name, files in samples.items():
            reads = ["-1", files[0], "-2", files[1]] if len(files) == 2 else ["-r", files[0]]
            words = ["quant", "-i", index, "-l", "A", *reads, "-o", "."]
            tables.append(salmon(f"salmon/{name}", words) / "quant.sf")
        return tables


def assemble_reads(
    reads: Locations, mates: Locations, out: Location, model: Location | None, **given: Any
) -> tuple[Path, list[Path]]:
    """The transcripts, and each sample's expression. What `classify` will need is checked first."""
    computing, _, _ = ComputeOptions.of(given), CompareOptions.of(given), CallOptions.of(given)
    samples = _samples(locate_all(reads), locate_all(mates))
    files = [file for sample in samples.values() for file in sample]
    folder = ResultsFolder(locate(out) / FOLDER, COMMAND, STEPS)
    if remote := [path for path in (folder.path, *files) if not is_local(path)]:
        raise IsoshiftError(f"{remote[0]}: the assembler needs local files; give a local path")
    inputs = fingerprints(*files)
    if own := [file for file in files if file.is_relative_to(folder.path)]:
        raise IsoshiftError(f"{own[0]}: the assembly would replace it; give another --out")
    folder.check()
    classified_folder(locate(out)).check()
    load_model(model_path(model))
    cores = computing.workers or granted_cores()
    made_from = digest(list(samples), list(inputs.values()))
    assembler = _Assembler(find_programs(), Path(folder.path.path), cores, made_from)
    with folder.writing(provenance(COMMAND, inputs, computing)):
        trimmed = {name: assembler.trim(name, sample) for name, sample in samples.items()}
        transcripts = assembler.assemble(list(trimmed.values()))
        return transcripts, assembler.quantify(transcripts, trimmed)


def _samples(reads: list[UPath], mates: list[UPath]) -> dict[str, tuple[UPath, ...]]:
    if not reads:
        raise IsoshiftError("give one or more FASTQ files with --reads")
    if mates and len(mates) != len(reads):
        raise IsoshiftError(
            f"--reads has {len(reads)} files and --mates {len(mates)}; give one of each a sample"
        )
    if len({*reads, *mates}) < len(reads) + len(mates):
        raise IsoshiftError("a FASTQ file is given twice; give each once")
    for file in reads:
        mate = file.with_name(_FIRST_MATES.sub(r"\g<1>2", file.name))
        if mate != file and mate in reads:
            raise IsoshiftError(f"{mate}: holds the mates of {file.name}; give it with --mates")
    samples = zip(reads, mates, strict=True) if mates else zip(reads, strict=True)
    return {
        f"{number}_{re.sub(r'[^A-Za-z0-9]+', '_', files[0].name.partition('.')[0])}": files
        for number, files in enumerate(samples, start=1)
    }
