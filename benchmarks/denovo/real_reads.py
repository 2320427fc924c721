"""Deal one real library's fragments into six samples, so that any call is false, and run on it."""

import argparse
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from ..outside.programs import shell
from ..outside.truth import sample_names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    source, samples = args.data.resolve() / "pairs" / "mouse_chr17", sample_names(3)
    args.out.mkdir(parents=True, exist_ok=True)
    sheet = pd.DataFrame({"sample": samples, "group": [name[0] for name in samples]})
    for mate in (1, 2):
        sheet[f"fastq_{mate}"] = names = [f"{sample}_{mate}.fq" for sample in samples]
        rng = np.random.default_rng(1)
        with ExitStack() as stack:
            files = [stack.enter_context((args.out / name).open("w")) for name in names]
            for read in pysam.FastxFile(str(source / f"reads_{mate}.fq.gz")):
                print(read, file=files[int(rng.random() * len(files))])
    sheet.to_csv(args.out / "samples.tsv", sep="\t", index=False)
    inputs = f"--samples samples.tsv --transcripts {source}/rnaspades_assembly.fa.gz"
    shell(f"isoshift denovo {inputs} --out results --workers 1 2> log", args.out)
    print((args.out / "log").read_text())


if __name__ == "__main__":
    main()
