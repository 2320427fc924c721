"""Which gene a transcript belongs to, where the file does not say or fuses several."""

import logging

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.exon_geometry import PLACE, is_among, splice_sites
from isoshift.inputs.intervals import overlaps
from isoshift.inputs.linkage import components

log = logging.getLogger("isoshift")

SITE = [*PLACE, "site"]


def assign_genes(
    exons: pd.DataFrame, declared: pd.Series, gene_lines: pd.DataFrame, path: UPath
) -> pd.DataFrame:
    """The exons, each with a `gene_id`. `gene_lines` are those that no exon refers to."""
    exons = exons.assign(gene_id=_stated_genes(exons, declared))
    if exons["reference"].notna().any():
        exons = _split_fused(exons, path)
    unnamed = exons["gene_id"].isna()
    if not unnamed.any():
        return exons
    orphans = exons[unnamed]
    hosts = _hosts(orphans, exons[~unnamed])
    rest = orphans[~orphans["transcript"].isin(hosts.index)]
    hosts = pd.concat([hosts, _loci(rest, gene_lines)]) if len(rest) else hosts
    exons["gene_id"] = exons["gene_id"].fillna(orphans["transcript"].map(hosts))
    log.warning(
        "%s: no gene is named for %d transcripts, such as %s; joined by shared splice sites and "
        "exons, they are in %d genes",
        *(path, len(hosts), orphans["transcript_id"].min(), hosts.nunique()),
    )
    bridges = exons[exons["gene_id"].isna()]
    if len(bridges):
        log.warning(
            "%s: %d transcripts are left out, as each would fuse separate genes, such as %s",
            *(path, bridges["transcript"].nunique(), bridges["transcript_id"].min()),
        )
    return exons.drop(index=bridges.index)


def _stated_genes(exons: pd.DataFrame, declared: pd.Series) -> pd.Series:
    """Gene ids, else gene names. UCSC's Table Browser gives a transcript's id as its gene's."""
    gene, transcript = exons["gene_id"], exons["transcript_id"]
    alike = gene.eq(transcript).fillna(False)
    if alike.any():
        copies = transcript.str.replace(r"_dup\d+$", "", regex=True).eq(gene).fillna(False)
        doubtful = copies & ~is_among(gene, pd.concat([gene[~copies], declared]))
        sites = splice_sites(exons[doubtful]).drop_duplicates([*SITE, "transcript"])
        # Without isoforms or further copies, these are real genes of one transcript each.
        if (doubtful & ~alike).any() or sites.duplicated(SITE).any():
            gene = gene.mask(doubtful)
    return gene.fillna(exons["gene_name"]) if gene.hasnans else gene


def _split_fused(exons: pd.DataFrame, path: UPath) -> pd.DataFrame:
    """Part the reference genes that an assembler gave one id. Novel transcripts lose that id."""
    reference = exons.groupby("transcript")["reference"].transform("first")
    fused = reference.groupby(exons["gene_id"]).transform("nunique") > 1
    if fused.any():
        log.warning(
            "%s: %d gene ids hold several reference genes, such as %s; they are split into those "
            "%d genes",
            path,
            exons["gene_id"][fused].nunique(),
            exons["gene_id"][fused].min(),
            reference[fused].nunique(),
        )
    return exons.assign(
        gene_id=exons["gene_id"].mask(fused, reference),
        gene_name=exons["gene_name"].mask(fused & reference.isna()),
    )


def _hosts(orphans: pd.DataFrame, genes: pd.DataFrame) -> pd.Series:
    """By transcript, the gene with which it shares most splice sites, and then most exons.

    It is missing for a transcript that also meets a gene that does not overlap that one.
    """
    genes = genes[genes["chrom"].isin(orphans["chrom"].unique())]
    known_sites = splice_sites(genes)[[*SITE, "gene_id"]].drop_duplicates()
    by_site = splice_sites(orphans)[[*SITE, "transcript"]].merge(known_sites)
    genes = genes.drop_duplicates([*PLACE, "start", "end", "gene_id"])
    ours, theirs = _shared_exons(orphans, genes)
    by_exon = pd.DataFrame(
        {"transcript": orphans["transcript"].array[ours], "gene_id": genes["gene_id"].array[theirs]}
    )
    links = pd.concat([by_site.assign(sites=1), by_exon.assign(sites=0)])
    links = links.groupby(["transcript", "gene_id"])["sites"].agg(["sum", "size"]).reset_index()
    links = links.sort_values(["sum", "size", "gene_id"], ascending=[False, False, True])
    hosts = links.drop_duplicates("transcript").set_index("transcript")["gene_id"]
    links["host"] = hosts.reindex(links["transcript"]).array
    others = links[links["host"] != links["gene_id"]]
    genes = genes[is_among(genes["gene_id"], pd.concat([others["host"], others["gene_id"]]))]
    pairs, ids = overlaps(genes, genes, PLACE), genes["gene_id"].to_numpy()
    overlapping = set(zip(ids[pairs["ours"]], ids[pairs["theirs"]], strict=True))
    apart = [
        pair not in overlapping for pair in zip(others["host"], others["gene_id"], strict=True)
    ]
    return hosts.mask(hosts.index.isin(others["transcript"][np.array(apart, bool)]))


def _loci(exons: pd.DataFrame, gene_lines: pd.DataFrame) -> pd.Series:
    """By transcript, a gene made of those that share splice sites, or exons if unspliced."""
    sites = splice_sites(exons)
    first_user = sites.groupby(SITE)["transcript"].transform("first")
    is_spliced = exons["transcript"].isin(sites["transcript"])
    spliced = _connect(exons[is_spliced], sites["transcript"], first_user, gene_lines)
    hosts = _hosts(exons[~is_spliced], spliced)
    single = exons[~is_spliced & ~exons["transcript"].isin(hosts.index)]
    ours, theirs = (single["transcript"].iloc[rows] for rows in _shared_exons(single, single))
    genes = pd.concat([spliced, _connect(single, ours, theirs, gene_lines)])
    return pd.concat([genes.groupby("transcript")["gene_id"].first(), hosts])


def _connect(
    exons: pd.DataFrame, ours: pd.Series, theirs: pd.Series, gene_lines: pd.DataFrame
) -> pd.DataFrame:
    """Give linked transcripts the id of a gene line with their bounds, else their lowest id."""
    if exons.empty:
        return exons
    locus = components(exons["transcript"].max() + 1, ours, theirs)[exons["transcript"]]
    ordered = exons.assign(locus=locus).sort_values("transcript_id").groupby("locus")
    loci = ordered.agg(
        dict.fromkeys([*PLACE, "transcript_id"], "first") | {"start": "min", "end": "max"}
    )
    bounds = [*PLACE, "start", "end"]
    lines = gene_lines[[*bounds, "gene_id"]].sort_values("gene_id").drop_duplicates(bounds)
    ids = loci.merge(lines, how="left")["gene_id"].set_axis(loci.index)
    return exons.assign(gene_id=ids.fillna(loci["transcript_id"]).loc[locus].array)


def _shared_exons(ours: pd.DataFrame, theirs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of exons that overlap by half of the shorter. Mere neighbours overlap by less."""
    pairs = overlaps(ours, theirs, PLACE)
    lengths = [
        (rows["end"] - rows["start"] + 1).to_numpy()[pairs[side]]
        for side, rows in (("ours", ours), ("theirs", theirs))
    ]
    pairs = pairs[2 * pairs["bases"] >= np.minimum(*lengths)]
    return pairs["ours"].to_numpy(), pairs["theirs"].to_numpy()
