"""Mutated records never take the kernels outside their buffers."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from upath import UPath

from isoshift.counting.alignment_files import AlignmentFile
from isoshift.counting.bgzf import DamageError
from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.counting.plan import CountInputs, plan_counting
from isoshift.counting.read_counter import ReadCounter
from isoshift.inputs.sample_sheet import read_sample_sheet
from tests.counting.studies import Read, sheet, write_bam

TRIALS = 20_000


def test_mutations(study, tmp_path):
    stand_in = Read("chr1", 100, "50S900N")
    bam = write_bam(tmp_path / "a.bam", [*study.reads["a"][:5], stand_in])
    # With bounds checks, which numba's cache does not tell apart, a stray index raises.
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-m", "tests.counting.test_record_parser", bam, study.gtf],
        env=os.environ | checked,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert 0.1 * TRIALS < int(done.stdout) < 0.9 * TRIALS


def refused_mutants(bam, gtf):
    from isoshift.counting.record_kernels import guess_first_record

    inputs = CountInputs.gather(read_sample_sheet(sheet(a=bam)), gtf, CountOptions())
    context = plan_counting(inputs, {bam.with_name("cube.zarr"): WindowOptions()}).context
    records = gzip.decompress(bam.read_bytes())[AlignmentFile.inspect(bam)[1].length :]
    # The array tag becomes a long CIGAR of the same size, for the stand-in to point at.
    short, long = b"XBBS\3\0\0\0\1\0\2\0\x2c\1", b"CGBI\1\0\0\0\x20\3\0\0"
    text, padded = b"XZZNHC text\0", b"XZZNHC text..\0"
    assert text + short in records
    records = np.frombuffer(records.replace(text + short, padded + long), np.uint8)
    random, counter, refused = np.random.default_rng(0), ReadCounter(0, context), 0
    telling = np.frombuffer(b"\0\1\2\3\4\x7f\x80\xffZBHIiCNG", np.uint8)
    for _ in range(TRIALS):
        mutant = records[: random.integers(len(records) // 2, len(records) + 200)].copy()
        places = random.integers(len(mutant), size=random.integers(1, 12))
        values = telling if random.random() < 0.5 else np.arange(256)
        mutant[places] = random.choice(values, len(places))
        assert -1 <= guess_first_record(mutant, 3) < len(mutant)
        try:
            assert 0 <= counter.feed(mutant) <= len(mutant)
        except DamageError:
            refused += 1
    return refused


if __name__ == "__main__":
    print(refused_mutants(*map(UPath, sys.argv[1:])))
