"""minimap2, which gets contigs and reads under their numbers and answers in PAF."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from upath import UPath

from isoshift.inputs.files import line_blocks
from isoshift.pairs.programs import find_programs, run_program
from isoshift_cluster.storage import committing, is_local, locate

# Shorter seeds than the preset's 21 find short reads of another allele. The index is one part,
# so that all of a fragment's hits come together.
INDEXING = ("-x", "sr", "-k", 19, "-w", 10, "-I", "1000G", "-t", 1)
# Isoforms share most of their sequence, so a read has many equally good hits.
MAPPING = ("-x", "sr", "-c", "--secondary=yes", "-N", 50, "-t", 1, "-K", "5M")
BLOCK_BYTES = 2**24


def find_mapper() -> str:
    return find_programs("minimap2")["minimap2"]


def build_index(fasta: Iterable[bytes], index: UPath) -> None:
    with tempfile.TemporaryDirectory(prefix="isoshift-") as name:
        folder = Path(name)
        with (folder / "contigs.fa").open("wb") as file:
            file.writelines(fasta)
        run_program(find_mapper(), [*INDEXING, "-d", "index", "contigs.fa"], folder, kept=False)
        with (folder / "index").open("rb") as built, committing(index) as stored:
            shutil.copyfileobj(built, stored)


def align(fasta: bytes, index: UPath) -> np.ndarray:
    """Every hit, in the order of the fragments. Reads are named FRAGMENT/MATE."""
    from isoshift.pairs.mapping.paf_kernels import HIT, parse_paf

    with tempfile.TemporaryDirectory(prefix="isoshift-") as name:
        folder = Path(name)
        (folder / "reads.fa").write_bytes(fasta)
        local = Path(index.path).absolute() if is_local(index) else folder / "index"
        if not is_local(index):
            index.fs.get_file(index.path, str(local))
        run_program(find_mapper(), [*MAPPING, "-o", "hits", local, "reads.fa"], folder, kept=False)
        found = [np.zeros(0, HIT)]
        with (folder / "hits").open("rb") as file:
            for block in line_blocks(file, BLOCK_BYTES, locate(folder / "hits")):
                found.append(np.zeros(block.count(b"\n"), HIT))
                parse_paf(np.frombuffer(block, np.uint8), found[-1])
    return np.concatenate(found)
