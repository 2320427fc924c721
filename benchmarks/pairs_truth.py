"""Each contig's true gene, and the peers' gene maps. Needs blastn, gffread and cd-hit-est."""

import gzip
import re
import shutil
import subprocess

import pandas as pd

BLAST_COLUMNS = ["qseqid", "sseqid", "pident", "bitscore"]
LEAST_IDENTITY = 95


def unpacked(path, target):
    with gzip.open(path) as packed, open(target, "wb") as plain:
        shutil.copyfileobj(packed, plain)
    return target


def annotated_transcripts(folder, scratch):
    """A genome's transcripts, with `gene=ID` in their headers."""
    genome = unpacked(folder / "genome.fa.gz", scratch / f"{folder.name}.genome.fa")
    genes = unpacked(next(folder.glob("genes.*")), scratch / f"{folder.name}.gff")
    path = scratch / f"{folder.name}.transcripts.fa"
    words = ["gffread", genes, "-g", genome, "-w", path, "--table", "@geneid"]
    subprocess.run(words, check=True, capture_output=True)
    path.write_text(path.read_text().replace("\t", " gene="))
    return path


def true_genes(assembly, transcripts):
    """The gene of each contig's best hit. Contigs without a close hit, or with a tie, have none."""
    genes = dict(re.findall(r">(\S+).*?gene[:=](\S+)", transcripts.read_text()))
    subprocess.run(
        ["makeblastdb", "-dbtype", "nucl", "-in", transcripts], check=True, capture_output=True
    )
    words = ["blastn", "-query", assembly, "-db", transcripts, "-evalue", "1e-20"]
    words += ["-outfmt", " ".join(["6", *BLAST_COLUMNS])]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as blast:
        hits = pd.read_csv(blast.stdout, sep="\t", names=BLAST_COLUMNS)
    hits = hits.assign(gene=hits.sseqid.map(genes))[hits.pident >= LEAST_IDENTITY]
    best = hits[hits.bitscore == hits.groupby("qseqid").bitscore.transform("max")]
    best = best[best.groupby("qseqid").gene.transform("nunique") == 1].drop_duplicates("qseqid")
    return pd.DataFrame({"sequence_id": best.qseqid, "gene": best.gene})


def assembler_genes(assembly):
    """The groups in Trinity's and rnaSPAdes' ids. Other assemblers leave each contig alone."""
    ids = pd.Series(re.findall(r">(\S+)", assembly.read_text()))
    groups = ids.str.extract(r"^(?:NODE_.*_cov_[\d.]+_)?(.*g\d+)_i\d+$")[0]
    return pd.DataFrame({"sequence_id": ids, "gene": groups.fillna(ids)})


def cd_hit_genes(assembly, identity, scratch):
    words = ["cd-hit-est", "-i", assembly, "-o", scratch / "cd-hit", "-c", str(identity), "-d", "0"]
    subprocess.run([*words, "-n", "10" if identity > 0.9 else "8"], check=True, capture_output=True)
    lines = pd.Series((scratch / "cd-hit.clstr").read_text().splitlines())
    names = lines.str.extract(r">(\S+)\.\.\.")[0]
    return pd.DataFrame({"sequence_id": names, "gene": names.isna().cumsum()}).dropna()
