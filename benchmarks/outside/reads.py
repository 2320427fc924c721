"""Reads from RSEM, aligned by HISAT2 with no annotation."""

from pathlib import Path

import pandas as pd
import pysam

from .genomes import Genome, spans, write_gtf
from .programs import shell
from .truth import effective_length

UNSPLICED = "_unspliced"


def real_model(data: Path) -> Path:
    return data / "usage" / "rsem_model" / "SRR1513330.model"


def prepare_reference(genome: Genome, reference: Path) -> None:
    """Index the genome for HISAT2, and its transcripts and each gene's pre-mRNA for RSEM."""
    exons, sequences = genome
    reference.mkdir(parents=True, exist_ok=True)
    fasta = "".join(f">{name}\n{bases}\n" for name, bases in sequences.items())
    (reference / "genome.fa").write_text(fasta)
    genes = spans(exons, "gene_id")
    unspliced = genes.assign(transcript_id=genes.gene_id + UNSPLICED)
    write_gtf(pd.concat([exons, unspliced]), reference / "molecules.gtf")
    shell("rsem-prepare-reference --gtf molecules.gtf genome.fa rsem", reference)
    shell("hisat2-build genome.fa hisat2", reference)


def molecule_lengths(reference: Path) -> pd.Series:
    """Lengths by id, in the order by which RSEM's read names number the molecules from 1."""
    records = pysam.FastxFile(str(reference / "rsem.transcripts.fa"))
    return pd.Series({record.name: len(str(record.sequence)) for record in records})


def simulate(reference: Path, model: Path, molecules: pd.Series, seed: int, prefix: Path) -> None:
    """Write `prefix`_1.fq and _2.fq, with as many fragments as the molecules stand for."""
    lengths = molecule_lengths(reference)
    molecules = molecules.reindex(lengths.index, fill_value=0)
    fragments = round(molecules @ effective_length(lengths))
    # RSEM reads only the sixth column, TPM.
    table = pd.DataFrame(0, lengths.index, ["gene_id", "length", "effective_length", "count"])
    table = table.assign(TPM=1e6 * molecules / molecules.sum(), FPKM=0, IsoPct=0)
    table.to_csv(f"{prefix}.tpm", sep="\t", index_label="transcript_id")
    shell(
        f"rsem-simulate-reads {reference}/rsem {model} {prefix}.tpm 0 {fragments} {prefix}"
        f" --seed {seed} -q; rm {prefix}.tpm {prefix}.sim.*"
    )


def hisat2(reference: Path, reads: str) -> str:
    """The command that prints the alignments of `reads`, which are given as HISAT2's options."""
    return f"hisat2 -x {reference}/hisat2 --no-unal {reads}"


def sort_into(bam: Path) -> str:
    return f"samtools sort -l 1 --write-index -o {bam}##idx##{bam}.bai"
