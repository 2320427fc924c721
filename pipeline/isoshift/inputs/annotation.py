"""Reading the exons of a GTF or GFF3 file."""

import logging

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.annotation_lines import feature_lines
from isoshift.inputs.gff3 import read_gff3
from isoshift.inputs.gtf import read_gtf
from isoshift_cluster.storage import Location, locate
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

COLUMNS = ["gene_id", "gene_name", "transcript_id", "chrom", "start", "end", "strand"]
EXON_TYPES = ["exon", "pseudogenic_exon", "noncoding_exon"]
EXON_PART_TYPES = ["cds", "utr", "five_prime_utr", "three_prime_utr", "5utr", "3utr"]
# A format is known by how its attributes begin.
FORMATS = {r"^\s*[\w.-]+=": read_gff3, r"^\W*[\w.-]+ ": read_gtf}


def read_annotation(location: Location) -> pd.DataFrame:
    """A row an exon of a transcript, 1-based and inclusive. A gene has one contig and strand."""
    path = locate(location)
    exons = _read(path, EXON_TYPES)
    if exons.empty:
        exons = _read(path, EXON_PART_TYPES)
        if exons.empty:
            raise IsoshiftError(f"{path}: no exon lines; give a GTF or GFF3 file of genes")
        log.warning("%s has no exon lines, so its CDS and UTR lines stand for exons", path)
    exons["gene_id"] = _gene_ids(exons, path)
    exons["transcript_id"] = exons["transcript_id"].fillna(exons["gene_id"])
    gene = pd.factorize(exons["gene_id"])[0]
    names = exons["gene_name"].groupby(gene).first()
    exons["gene_name"] = pd.Series(names.array.take(gene)).fillna(exons["gene_id"])
    _split_loci(exons, gene, path)
    return exons[COLUMNS].astype({name: str for name in COLUMNS if name not in ("start", "end")})


def _read(path: UPath, exon_types: list[str]) -> pd.DataFrame:
    for block in feature_lines(path):
        sample = block["attributes"][:1000]
        votes = {
            reader: pc.sum(pc.match_substring_regex(sample, start)).as_py() or 0
            for start, reader in FORMATS.items()
        }
        if len(sample):
            reader = max(votes, key=votes.__getitem__)
            return reader(path, exon_types)
    return pd.DataFrame()


def _gene_ids(exons: pd.DataFrame, path: UPath) -> pd.Series:
    """The file's gene ids; else its gene names; else transcripts, if no two are isoforms."""
    transcript, gene = exons["transcript_id"], exons["gene_id"]
    if gene.eq(transcript).fillna(False).all():
        # UCSC's table browser repeats the transcript's id as the gene's.
        if not _isoforms_apart(exons, gene):
            return gene
        gene = gene.where(np.zeros(len(gene), bool))
    if not gene.hasnans:
        return gene
    settled = gene.fillna(exons["gene_name"]).fillna(transcript)
    if settled.hasnans:
        exon = exons[settled.isna()].iloc[0]
        raise IsoshiftError(
            f"{path}: the exon at {exon['chrom']}:{exon['start']}-{exon['end']} names no gene or "
            "transcript; give it a gene_id, or in GFF3 a Parent"
        )
    guessed = settled.eq(transcript).fillna(False) & gene.isna()
    if pair := _isoforms_apart(exons[guessed], settled[guessed]):
        raise IsoshiftError(
            f"{path}: transcripts {pair[0]} and {pair[1]} share an exon, but no gene_id joins "
            "them; use an annotation with genes, such as Ensembl's or UCSC's ncbiRefSeq.gtf.gz"
        )
    return settled


def _isoforms_apart(exons: pd.DataFrame, gene: pd.Series) -> list[str]:
    """Two would-be genes with the same exon and further exons, if there are any."""
    place = ["chrom", "strand", "start", "end"]
    rows = exons[place].assign(gene=gene).drop_duplicates()
    rows = rows[rows["gene"].duplicated(keep=False)]
    return rows[rows.duplicated(place, keep=False)].sort_values(place)["gene"].head(2).tolist()


def _split_loci(exons: pd.DataFrame, gene: np.ndarray, path: UPath) -> None:
    """Give a gene id that is on several contigs or strands an id of its own on each."""
    contig, strand = (pd.factorize(exons[name])[0] for name in ("chrom", "strand"))
    place = contig * 3 + strand
    one_place = np.zeros(gene.max() + 1, np.int64)
    one_place[gene] = place
    scattered = np.isin(gene, gene[place != one_place[gene]])
    if not scattered.any():
        return
    rows = exons.loc[scattered, ["gene_id", "chrom", "strand"]]
    by_contig = [rows["gene_id"], rows["chrom"]]
    known = rows["strand"].where(rows["strand"] != ".").groupby(by_contig)
    both_strands = known.transform("nunique") > 1
    rows["strand"] = rows["strand"].where(both_strands, known.transform("first").fillna("."))
    # The shortest contig name is the primary assembly's, and keeps the plain id.
    loci = rows.assign(length=rows["chrom"].str.len()).sort_values(["length", "chrom", "strand"])
    main = loci.groupby("gene_id")[["chrom", "strand"]].transform("first").loc[rows.index]
    moved = (rows[["chrom", "strand"]] != main).any(axis=1)
    suffix = "@" + rows["chrom"] + rows["strand"].where(both_strands, "")
    renamed = rows["gene_id"] + suffix.where(moved, "")
    exons.loc[scattered, "strand"], exons.loc[scattered, "gene_id"] = rows["strand"], renamed
    if moved.any():
        log.warning(
            "%s: %d gene ids are on several contigs or strands; each further place is a gene of "
            "its own, such as %s",
            path,
            rows["gene_id"][moved].nunique(),
            renamed[moved].iloc[0],
        )
