"""One sample's library, made in each of the ways that must not pass for a change of isoforms.

Every way keeps about the same number of independent fragments of mature RNA. Reads are 100 bases
long, single and unstranded, from fragments of about 250 bases, unless the way says otherwise.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pysam
from scipy import stats

from . import reads
from .programs import shell
from .study import read_molecules, seed_of

Record = pysam.AlignedSegment

MODEL_READ_LENGTH = 101
HALVING_DISTANCE = 2300
SHORTEST_OVERHANG = 12
WITHOUT_BASES = (
    r"""awk -F'\t' -v OFS='\t' '!/^@/ {$10 = $11 = "*"} 1' | samtools view -u --keep-tag NH,XS"""
)


def with_fragment_length(model: Path, mean: int) -> str:
    """RSEM's model with fragment lengths from a gamma whose deviation is a fifth of its mean."""
    lines = model.read_text().split("\n")
    above, longest, _ = map(int, lines[4].split())
    density = stats.gamma.pdf(np.arange(above, longest) + 1, 25, scale=mean / 25)
    lines[5] = " ".join(f"{p:.10g}" for p in density / density.sum())
    return "\n".join(lines)


@dataclass
class Library:
    """A sample's reads and alignments. Each is made once, and kept in `scratch`."""

    study: Path
    model: Path
    scratch: Path
    sample: str

    @property
    def reference(self) -> Path:
        return self.study / "reference"

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(seed_of(self.sample, purpose))

    def fragments(self, name: str, length: int = 250, molecules: pd.Series | None = None) -> Path:
        """The prefix of two FASTQ files. Another name gives independent fragments."""
        prefix = self.scratch / f"{self.sample}_{name}"
        if not Path(f"{prefix}_1.fq").exists():
            model = prefix.with_suffix(".model")
            model.write_text(with_fragment_length(self.model, length))
            if molecules is None:
                molecules = read_molecules(self.study)[self.sample]
            reads.simulate(self.reference, model, molecules, seed_of(self.sample, name), prefix)
        return prefix

    def aligned(self, fragments: Path, length: int = 100, paired: bool = False) -> Path:
        """RSEM reads the first mate from either end at random, so it is an unstranded read."""
        bam = Path(f"{fragments}_{length}{'_paired' * paired}.bam")
        if not bam.exists():
            files = f"-1 {fragments}_1.fq -2 {fragments}_2.fq" if paired else f"-U {fragments}_1.fq"
            align = reads.hisat2(self.reference, f"{files} --trim3 {MODEL_READ_LENGTH - length}")
            shell(f"{align} | {WITHOUT_BASES} -o {bam}")
        return bam

    def records(self, fragments: Path, length: int = 100, paired: bool = False) -> list[Record]:
        with pysam.AlignmentFile(str(self.aligned(fragments, length, paired))) as bam:
            return list(bam)

    def write(self, records: Iterable[Record], bam: Path) -> None:
        unsorted = self.scratch / f"{self.sample}_unsorted.bam"
        with (
            pysam.AlignmentFile(str(self.aligned(self.fragments("like")))) as template,
            pysam.AlignmentFile(str(unsorted), "wb0", template=template) as out,
        ):
            for record in records:
                out.write(record)
        shell(f"{reads.sort_into(bam)} {unsorted}; rm {unsorted}")


def sequenced(library: Library, length: int = 100, paired: bool = False) -> list[Record]:
    return library.records(library.fragments("like"), length, paired)


def with_more(library: Library, fragments: Path) -> list[Record]:
    added = library.records(fragments)
    for record in added:
        record.query_name = f"more{record.query_name}"
    return sequenced(library) + added


def twice_as_deep(library: Library) -> tuple[list[Record], pd.DataFrame]:
    """Alignments, and by read name where RSEM says that each fragment came from."""
    records = with_more(library, library.fragments("spare"))
    names = pd.Index([record.query_name for record in records]).unique()
    fields = [name.removesuffix("/1").split("_")[1:] for name in names]
    antisense, number, before, size = np.array(fields, dtype=int).T
    molecules = reads.molecule_lengths(library.reference).iloc[number - 1]
    after = molecules.to_numpy() - before - size  # RSEM counts along the strand that it read.
    origins = {
        "molecule": molecules.index,
        "antisense": antisense == 1,
        "to_5_end": np.where(antisense, after, before),
        "to_3_end": np.where(antisense, before, after),
    }
    return records, pd.DataFrame(origins, index=names)


def named(records: list[Record], keep: pd.Series) -> list[Record]:
    names = set(keep.index[keep])
    return [record for record in records if record.query_name in names]


def one_end(library: Library) -> list[Record]:
    records, origins = twice_as_deep(library)
    return named(records, origins.antisense)


def fading(library: Library, distance: str, spread: float = 0) -> list[Record]:
    """Coverage falls away from one end, at a rate whose log varies over genes by `spread`."""
    records, origins = twice_as_deep(library)
    genes = pd.read_csv(library.study / "shares.tsv.gz", sep="\t", index_col=0).gene_id
    rates = {g: np.random.default_rng(seed_of(g)).lognormal(0, spread) for g in genes.unique()}
    weight = 0.5 ** (origins[distance] * origins.molecule.map(genes.map(rates)) / HALVING_DISTANCE)
    # Pre-mRNA has no rate and stays as it is, so that the libraries differ in one way only.
    chance = (0.5 * weight / weight.mean()).fillna(0.5)
    return named(records, chance > library.rng(distance).random(len(chance)))


def clipped(library: Library) -> Iterator[Record]:
    for record in sequenced(library):
        if "N" in record.cigarstring:
            cigar, moved = clip_start(record.cigartuples)
            record.reference_start += moved
            record.cigartuples = clip_start(cigar[::-1])[0][::-1]
            if "N" not in record.cigarstring:
                record.set_tag("XS", None)
        yield record


def clip_start(cigar: list[tuple[int, int]]) -> tuple[list[tuple[int, int]], int]:
    """Soft-clip a short overhang. Also gives the number of reference bases that this passes."""
    kinds = [kind for kind, _ in cigar]
    if pysam.CREF_SKIP not in kinds:
        return cigar, 0
    rest = kinds.index(pysam.CREF_SKIP) + 1

    def bases(*wanted: int) -> int:
        return sum(length for kind, length in cigar[:rest] if kind in wanted)

    if bases(pysam.CMATCH) >= SHORTEST_OVERHANG:
        return cigar, 0
    clip = (pysam.CSOFT_CLIP, bases(pysam.CSOFT_CLIP, pysam.CMATCH, pysam.CINS))
    return [clip, *cigar[rest:]], bases(pysam.CMATCH, pysam.CDEL, pysam.CREF_SKIP)


def more_pre_mrna(library: Library) -> list[Record]:
    molecules = read_molecules(library.study)[library.sample].filter(like=reads.UNSPLICED)
    return with_more(library, library.fragments("unspliced", molecules=3 * molecules))


def genomic_dna(library: Library) -> list[Record]:
    """A tenth of all reads are ART's, from anywhere in the genome, which has one chromosome."""
    count = len({record.query_name for record in sequenced(library)}) // 9
    prefix = library.scratch / f"{library.sample}_dna"
    shell(
        f"art_illumina -ss HS25 -i {library.reference}/genome.fa -l {MODEL_READ_LENGTH} -c {count}"
        f" -rs {seed_of(library.sample, 'dna') // 2} -na -o {prefix}_1"
    )
    return with_more(library, prefix)


def duplicated(library: Library) -> Iterator[Record]:
    records = sequenced(library)
    reads_in_order = pd.factorize(np.array([record.query_name for record in records]))[0]
    copies = library.rng("copies").geometric(1 / 10, len(records))[reads_in_order]
    for record, count in zip(records, copies, strict=True):
        name = record.query_name
        for copy in range(count):
            record.query_name = f"{copy}:{name}"
            yield record


CASES: dict[str, Callable[[Library], Iterable[Record]]] = {
    "like": sequenced,
    "reads50": partial(sequenced, length=50),
    "one_end": one_end,
    "bias3": partial(fading, distance="to_3_end"),
    "premrna4": more_pre_mrna,
    "duplicated10": duplicated,
    "clipped12": clipped,
    "reads75": partial(sequenced, length=75),
    "fragments180": lambda library: library.records(library.fragments("short", length=180)),
    "bias5": partial(fading, distance="to_5_end"),
    "gdna10": genomic_dna,
    "degraded": partial(fading, distance="to_3_end", spread=0.8),
    "paired": partial(sequenced, paired=True),
}
