"""Genes for imported junctions: the annotation's, or else clusters that share splice sites."""

import logging

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting.contigs import match_contigs
from isoshift.counting.coordinates import GenomeAxis, pack
from isoshift.counting.gene_index import GeneIndex
from isoshift.counting.junction_owners import FIRM_READS, JunctionOwners, introns_of
from isoshift.counting.layout import MAX_WINDOWS_A_GENE, cut_windows, positions_in
from isoshift.counting.options import WindowOptions
from isoshift.inputs.count_tables.rows import place_names
from isoshift.inputs.linkage import components
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

ALMOST_NONE = 0.05
ENOUGH_TO_JUDGE = 20
"""Fewer junctions could all be novel, or be one noisy locus."""


def in_genes(junctions: pd.DataFrame, exons: pd.DataFrame, annotation: UPath) -> pd.DataFrame:
    """A row for each junction in each gene that owns it."""
    junction, genes = _owners(junctions, exons, annotation)
    outside = junctions["reads"].drop(junctions.index[junction])
    log.info(
        "%s of %s junctions, with %.1f%% of the reads, are in no gene and are left out",
        *(f"{len(outside):,}", f"{len(junctions):,}"),
        100 * outside.sum() / junctions["reads"].sum(),
    )
    labels = {name: genes[name].astype(str).array for name in ("gene_id", "gene_name", "strand")}
    return _labelled(junctions.iloc[junction], labels)


def in_clusters(junctions: pd.DataFrame) -> pd.DataFrame:
    """Junctions that are linked by splice sites stand for a gene, which is named by its span."""
    contig = pd.factorize(junctions["chrom"])[0] << 32
    left, right = (pd.factorize(contig + junctions[side])[0] for side in ("start", "end"))
    count = len(junctions)
    linked = components(2 * count, left, right + count)[left].astype(np.int64)
    # A junction of unknown strand goes with most of the reads that it is linked to.
    sign = (junctions["strand"] == "+").to_numpy(np.int64) - (junctions["strand"] == "-").to_numpy()
    usual = np.sign(np.bincount(linked, sign * junctions["reads"])).astype(np.int64)
    sign = np.where(sign == 0, usual[linked], sign)
    cluster = junctions.groupby(3 * linked + sign)
    spans = junctions.assign(
        start=cluster["start"].transform("min"), end=cluster["end"].transform("max")
    )
    strand = pd.Index(["-", ".", "+"]).take(sign + 1).array
    ids = (place_names(spans) + ":" + strand).array
    log.info(
        "Junctions that share a splice site form %s clusters, which stand for genes; "
        "give --annotation to test and name whole genes",
        f"{cluster.ngroups:,}",
    )
    return _labelled(junctions, {"gene_id": ids, "gene_name": ids, "strand": strand})


def name_clusters(introns: pd.DataFrame, exons: pd.DataFrame, annotation: UPath) -> pd.DataFrame:
    """Each of LeafCutter's clusters gets the name of the gene that owns most of its introns."""
    own = list(introns["chrom"].unique())
    matches = zip(own, match_contigs(own, list(exons["chrom"].unique())), strict=True)
    introns = introns.assign(chrom=introns["chrom"].map({old: new or old for old, new in matches}))
    junction, genes = _owners(introns.assign(reads=1), exons, annotation)
    pairs = pd.DataFrame(
        {
            "cluster": introns["gene_id"].array[junction],
            "name": genes["gene_name"].astype(str).array,
        }
    )
    names = (
        pairs.value_counts().reset_index().drop_duplicates("cluster").set_index("cluster")["name"]
    )
    clusters = introns["gene_id"].nunique()
    log.info("%d of %d clusters are in no gene, and have no name", clusters - len(names), clusters)
    return introns.assign(gene_name=introns["gene_id"].map(names).fillna(introns["gene_id"]))


def _owners(
    junctions: pd.DataFrame, exons: pd.DataFrame, annotation: UPath
) -> tuple[np.ndarray, pd.DataFrame]:
    """For each pair of a junction and a gene that owns it: its position, and the gene's labels."""
    if not junctions["chrom"].isin(exons["chrom"].unique()).any():
        raise IsoshiftError(
            f"{annotation}: no contig in common with the junctions ({exons['chrom'].iloc[0]} "
            f"against {junctions['chrom'].iloc[0]}); use the annotation of their genome"
        )
    windows = cut_windows(exons, 1, WindowOptions().flank, None)
    ends = [rows.groupby("chrom", observed=True)["end"].max() for rows in (windows, junctions)]
    axis = GenomeAxis(pd.concat(ends).groupby(level=0).max().to_dict())
    index, introns = GeneIndex.build(windows, axis), introns_of(exons)
    genes = windows.iloc[index.gene_windows[:-1]]
    owners = JunctionOwners.build(
        introns, positions_in(genes["gene_id"], introns["gene_id"]), index, axis
    )
    start, end = junctions["start"].to_numpy(), junctions["end"].to_numpy()
    keys = pack(axis.origins(junctions["chrom"]) + start - 1, end - start + 1)
    junction, gene, private = owners.assign(keys, index)

    reads = junctions["reads"].to_numpy()[junction]
    # Over many samples, noise too adds up to several reads, so the commonest tenth are asked.
    is_firm = reads >= min(FIRM_READS, reads.max(initial=0))
    is_firm[np.argsort(-reads, kind="stable")[max(len(reads) // 10, 500) :]] = False
    telling, fitting = owners.fit(private, is_firm, index, len(np.unique(gene)))
    if not len(junction) or (telling >= ENOUGH_TO_JUDGE and fitting < ALMOST_NONE * telling):
        raise IsoshiftError(
            f"{annotation}: almost none of the {len(junctions):,} junctions lies in its genes and "
            "at its splice sites; use the annotation of the same genome build"
        )
    opposite = (junctions["strand"].array[junction] + genes["strand"].astype(str).array[gene]).isin(
        ["+-", "-+"]
    )
    if reads[~opposite].sum() < ALMOST_NONE * reads.sum():
        raise IsoshiftError(
            f"{annotation}: almost every junction is on the opposite strand to its gene; "
            "extract them again with the library's strandedness (-s in regtools)"
        )
    return junction[~opposite], genes.iloc[gene[~opposite]]


def _labelled(
    junctions: pd.DataFrame, labels: dict[str, pd.api.extensions.ExtensionArray]
) -> pd.DataFrame:
    ids = place_names(junctions)
    features = junctions.assign(**labels, feature_id=ids.array, is_exon=False)
    # A gene of unknown strand may own an intron on both.
    twice = features.duplicated(["gene_id", "start", "end"], keep=False).to_numpy()
    features.loc[twice, "feature_id"] = (ids[twice] + ":" + junctions["strand"].array[twice]).array
    rank = features.groupby("gene_id")["reads"].rank(method="first", ascending=False).to_numpy()
    if excess := (rank > MAX_WINDOWS_A_GENE).sum():
        log.warning(
            "%d rare junctions are left out, as a gene may have %d", excess, MAX_WINDOWS_A_GENE
        )
    return features[rank <= MAX_WINDOWS_A_GENE]
