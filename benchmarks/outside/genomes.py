"""The two genomes, as a table of exons (1-based, inclusive) and a sequence for each chromosome."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from .programs import shell

Genome = tuple[pd.DataFrame, dict[str, str]]

COMPACT_PARTS = {"worm": "genes.gff3.gz", "fly": "genes.gff3.gz", "fly_complex": "genes.gtf.gz"}
COMPACT_COPIES = 3  # The real sequence holds too few genes to compare methods on.
LONGEST_GAP = 10_000  # Longer introns and gaps between genes only slow the indexing.
MOST_ISOFORMS = 3


def read_exons(gtf: Path) -> pd.DataFrame:
    names = ["chrom", "source", "feature", "start", "end", "score", "strand", "frame", "attributes"]
    rows = pd.read_csv(gtf, sep="\t", comment="#", names=names, dtype={"chrom": str})
    exons = rows[rows.feature == "exon"].copy()
    for key in ("gene_id", "transcript_id"):
        exons[key] = exons.attributes.str.extract(f'{key} "([^"]+)"')
    return exons.dropna(subset="gene_id").sort_values(["transcript_id", "start"])


def spans(exons: pd.DataFrame, key: str) -> pd.DataFrame:
    """One row for each gene or transcript, from its first base to its last."""
    firsts = {name: "first" for name in ("chrom", "strand", "gene_id") if name != key}
    return exons.groupby(key, as_index=False).agg(firsts | {"start": "min", "end": "max"})


def write_gtf(exons: pd.DataFrame, path: Path) -> None:
    rows = pd.concat(
        [
            spans(exons, "gene_id").assign(feature="gene", transcript_id=""),
            spans(exons, "transcript_id").assign(feature="transcript"),
            exons.assign(feature="exon"),
        ]
    )
    rows["gene_start"] = rows.groupby("gene_id").start.transform("min")
    with path.open("w") as out:
        for row in rows.sort_values(
            ["chrom", "gene_start", "gene_id", "transcript_id"]
        ).itertuples():
            ids = f'gene_id "{row.gene_id}";'
            if row.transcript_id:
                ids += f' transcript_id "{row.transcript_id}";'
            place = (row.chrom, "outside", row.feature, row.start, row.end, ".", row.strand, ".")
            print(*place, ids, sep="\t", file=out)


def distinct_isoforms(exons: pd.DataFrame) -> pd.DataFrame:
    """Drop transcripts that repeat another's exons, since no read tells them apart."""
    shapes = exons.groupby("transcript_id").agg({"gene_id": "first", "start": tuple, "end": tuple})
    return exons[exons.transcript_id.isin(shapes.drop_duplicates().index)]


def random_sequence(exons: pd.DataFrame, length: int, rng: np.random.Generator) -> str:
    """Random bases, with GT..AG at the ends of every intron."""
    bases = bytearray(rng.choice(np.frombuffer(b"ACGT", np.uint8), length).tobytes())
    introns = exons.assign(after=exons.groupby("transcript_id").start.shift(-1, fill_value=0))
    for intron in introns[introns.after > 0].itertuples():
        left, right = (b"GT", b"AG") if intron.strand == "+" else (b"CT", b"AC")
        bases[intron.end : intron.end + 2] = left
        bases[intron.after - 3 : intron.after - 1] = right
    return bases.decode()


def compact(data: Path, rng: np.random.Generator) -> Genome:
    """Worm and fly genes: once on their own sequence, and again on random sequence."""
    tables, sequences = [], {}
    for part, genes in COMPACT_PARTS.items():
        folder = data / "genomes" / part
        with tempfile.NamedTemporaryFile() as gtf:
            shell(f"zcat {folder / genes} | gffread -T --force-exons -o {gtf.name}")
            exons = distinct_isoforms(read_exons(Path(gtf.name)))
        # Exons at a cut have lost their gene, and gffread names it after the transcript.
        exons = exons[exons.gene_id != exons.transcript_id]
        for record in pysam.FastxFile(str(folder / "genome.fa.gz")):
            real = str(record.sequence).upper()
            here = exons[exons.chrom == record.name]
            here = here[here.groupby("gene_id").end.transform("max") <= len(real)]
            for copy in range(1, COMPACT_COPIES + 1):
                chrom = f"{part}_{record.name}_{copy}"
                sequences[chrom] = real if copy == 1 else random_sequence(here, len(real), rng)
                ids = {
                    key: here[key].str.replace(r"^\w+:|[^\w.]", "", regex=True) + f"_{part}{copy}"
                    for key in ("gene_id", "transcript_id")
                }
                tables.append(here.assign(chrom=chrom, **ids))
    return pd.concat(tables, ignore_index=True), sequences


def long(data: Path, rng: np.random.Generator) -> Genome:
    """Human chromosome 10's protein-coding genes, with full-length isoforms, on random sequence."""
    exons = read_exons(data / "annotation" / "gencode_v43.chr10.gtf.gz")
    for attribute in ('gene_type "protein_coding"', 'tag "basic"'):
        exons = exons[exons.attributes.str.contains(attribute)]
    exons = distinct_isoforms(exons)
    shuffled = spans(exons, "transcript_id").sample(frac=1, random_state=rng)
    chosen = shuffled.groupby("gene_id").head(MOST_ISOFORMS).transcript_id
    exons = exons[exons.transcript_id.isin(chosen)].sort_values("start")
    gaps = exons.start - exons.end.cummax().shift(fill_value=0) - 1
    removed = (gaps - LONGEST_GAP).clip(lower=0).cumsum()
    exons = exons.assign(start=exons.start - removed, end=exons.end - removed)
    return exons, {"chr10": random_sequence(exons, exons.end.max() + LONGEST_GAP, rng)}


GENOMES = {"compact": compact, "long": long}
