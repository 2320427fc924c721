"""The count tables that peers test: `feature_id`, `gene_id` and a column for each sample."""

from pathlib import Path

import numpy as np
import pandas as pd

from .genomes import read_exons
from .programs import shell

GIBBS_SAMPLES = 30


def samples_of(study: Path) -> list[str]:
    return sorted(bam.stem for bam in (study / "bam").glob("*.bam"))


def transcripts(study: Path, annotation: str) -> pd.DataFrame:
    """Salmon's counts, with the genome as a decoy for reads of pre-mRNA."""
    folder = study / "salmon"
    if not (folder / "index").exists():
        folder.mkdir(exist_ok=True)
        shell(
            f"gffread -w transcripts.fa -g ../reference/genome.fa ../{annotation}.gtf;"
            " cat transcripts.fa ../reference/genome.fa > all.fa;"
            " cut -f1 ../reference/genome.fa.fai > decoys.txt;"
            " salmon --no-version-check index -p 1 -t all.fa -d decoys.txt -i index"
            " --keepDuplicates",
            folder,
        )
    counts = {}
    for sample in samples_of(study):
        quant = folder / sample / "quant.sf"
        if not quant.exists():
            shell(
                f"salmon --no-version-check quant -p 1 -i index -l IU -o {sample}"
                f" -1 ../reads/{sample}_1.fq -2 ../reads/{sample}_2.fq"
                f" --numGibbsSamples {GIBBS_SAMPLES}",
                folder,
            )
        counts[sample] = pd.read_csv(quant, sep="\t", index_col=0).NumReads
    table = pd.DataFrame(counts).rename_axis("feature_id")
    table.insert(0, "gene_id", pd.read_csv(study / "shares.tsv.gz", sep="\t", index_col=0).gene_id)
    return table.reset_index()


def scaled_transcripts(study: Path, annotation: str) -> pd.DataFrame:
    """Salmon's counts over the overdispersion that edgeR finds in their Gibbs samples."""
    table, samples = transcripts(study, annotation), samples_of(study)
    shell(
        "Rscript -e 'write.csv(edgeR::catchSalmon(commandArgs(TRUE))$annotation, \"scales.csv\")' "
        + " ".join(samples),
        study / "salmon",
    )
    scales = pd.read_csv(study / "salmon" / "scales.csv", index_col=0).Overdispersion
    table[samples] = table[samples].div(table.feature_id.map(scales), axis=0)
    return table


def exon_bins(exons: pd.DataFrame) -> pd.DataFrame:
    """Exons cut at every exon's ends, less what two genes share, in featureCounts' SAF."""
    bins = []
    for chrom, here in exons.groupby("chrom"):
        cuts = np.unique([here.start, here.end + 1])
        for exon in here.itertuples():
            first, last = np.searchsorted(cuts, [exon.start, exon.end + 1])
            bins += [
                (exon.gene_id, chrom, cuts[i], cuts[i + 1] - 1, exon.strand)
                for i in range(first, last)
            ]
    table = pd.DataFrame(bins, columns=["GeneID", "Chr", "Start", "End", "Strand"])
    return table.drop_duplicates().drop_duplicates(["Chr", "Start"], keep=False)


def feature_counts(study: Path, annotation: str, suffix: str = "") -> pd.DataFrame:
    counts = study / "peers" / f"{annotation}.featureCounts"
    if not counts.exists():
        bins = counts.with_suffix(".saf")
        exon_bins(read_exons(study / f"{annotation}.gtf")).to_csv(bins, sep="\t", index=False)
        shell(
            f"featureCounts -F SAF -a {bins} -f -O -J -p --countReadPairs -o {counts} *.bam",
            study / "bam",
        )
    table = pd.read_csv(f"{counts}{suffix}", sep="\t", comment="#")
    table = table.rename(columns=lambda name: name.removesuffix(".bam"))
    return table.assign(feature_id=[f"{row}{suffix}" for row in table.index])


def exons(study: Path, annotation: str) -> pd.DataFrame:
    table = feature_counts(study, annotation).rename(columns={"Geneid": "gene_id"})
    return table[["feature_id", "gene_id", *samples_of(study)]]


def exons_and_junctions(study: Path, annotation: str) -> pd.DataFrame:
    """A junction goes to the one gene that has an exon's end at either of its sites.

    featureCounts' own choice, by overlap, gives genes their neighbours' junctions.
    """
    junctions = feature_counts(study, annotation, ".jcounts")
    annotated = read_exons(study / f"{annotation}.gtf")
    owners = pd.concat(
        junctions.merge(annotated, left_on=["Site1_chr", site], right_on=["chrom", edge])
        for site, edge in (("Site1_location", "end"), ("Site2_location", "start"))
    ).drop_duplicates(["feature_id", "gene_id"])
    owned = owners.drop_duplicates("feature_id", keep=False)
    return pd.concat([exons(study, annotation), owned], join="inner")
