"""From pairs and links to near-duplicates, genes and families."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.inputs.linkage import components
from isoshift.pairs.joining import alleles
from isoshift.pairs.joining.agglomeration import join_genes
from isoshift.pairs.joining.chimeras import find_chimeras
from isoshift.pairs.joining.contigs import Contigs
from isoshift.pairs.joining.evidence import Evidence
from isoshift.pairs.joining.expression import expression_log_odds
from isoshift.pairs.joining.identity import identity_links
from isoshift.pairs.joining.links import make_links, merge_linked, pair_codes

ALLELE_ROUNDS = 2

LinkFinder = Callable[[np.ndarray], pd.DataFrame]
"""Gives links between the groups so far."""


@dataclass(frozen=True)
class Groups:
    """The arrays have a value for each sequence, and name none by -1."""

    representatives: np.ndarray
    """The sequence that stands for a near-duplicate, or else the sequence itself."""
    genes: np.ndarray
    families: np.ndarray
    is_chimeric: np.ndarray
    chimeric_with: np.ndarray
    undecided_with: np.ndarray
    links: pd.DataFrame
    """They span each gene."""
    partners: pd.DataFrame
    """The pairs that may be alleles."""
    peak: alleles.Peak | None


def group_sequences(
    evidence: Evidence,
    contigs: Contigs,
    finders: Sequence[LinkFinder],
    levels: np.ndarray,
    allele_divergence: float | None,
) -> Groups:
    """Proteins make the first groups. Shared bases, alleles and the other links then merge them."""
    count, pairs, overlaps = len(contigs.lengths), evidence.proteins, evidence.overlaps
    representatives = _set_aside(count, pairs[pairs.is_duplicate])
    genes, by_proteins = _join_proteins(representatives, pairs)
    paralogs = pairs[["a", "b"]][pairs.is_homologous & (pairs.log_odds > 0)]

    genes, by_bases = merge_linked(
        genes, identity_links(overlaps, contigs, genes), contigs, paralogs
    )
    used = [by_proteins, by_bases]
    partners = alleles.diverged_partners(overlaps, genes)
    coding_genes = len(np.unique(genes[contigs.is_coding]))
    peak = alleles.fit_peak(partners, genes, coding_genes, allele_divergence)
    # Rivals for an allele may turn out to be one gene, so the rest are weighed again.
    for _ in range(ALLELE_ROUNDS):
        if not peak or not peak.is_allelic:
            break
        links = alleles.allele_links(partners, peak, contigs)
        genes, by_alleles = merge_linked(genes, links, contigs, paralogs[:0])
        partners = alleles.diverged_partners(overlaps, genes)
        used.append(by_alleles)
    partners = partners[alleles.could_be_alleles(partners, peak)]
    if finders:
        links = pd.concat([find(genes) for find in finders], ignore_index=True)
        links = _pooled(links, genes)
        links["log_odds"] += expression_log_odds(links, levels, genes)
        genes, by_links = merge_linked(genes, links, contigs, paralogs)
        used.append(by_links)
    related = pairs[["a", "b"]][pairs.is_related]
    undecided = partners[genes[partners.a] != genes[partners.b]]
    undecided_with = np.full(count, -1)
    undecided_with[undecided.a[::-1]] = undecided.b[::-1]
    return Groups(
        representatives,
        genes,
        components(count, genes[related.a], genes[related.b])[genes],
        *find_chimeras(overlaps, contigs, genes),
        undecided_with,
        pd.concat(used, ignore_index=True),
        partners,
        peak,
    )


def _set_aside(count: int, near: pd.DataFrame) -> np.ndarray:
    """Each near-duplicate goes to the closest longer sequence that is not one itself."""
    near = near.sort_values(["b", "log_odds", "a"])
    representatives = np.arange(count, dtype=np.int32)
    for a, b in zip(near.a.tolist(), near.b.tolist(), strict=True):
        if representatives[a] == a and representatives[b] == b:
            representatives[b] = a
    return representatives


def _join_proteins(
    representatives: np.ndarray, pairs: pd.DataFrame
) -> tuple[np.ndarray, pd.DataFrame]:
    """The groups, and links that span them."""
    a, b = representatives[pairs.a], representatives[pairs.b]
    is_edge = (a != b) & (pairs.weight != 0).to_numpy()
    a, b, weights = a[is_edge], b[is_edge], pairs.weight.to_numpy()[is_edge]
    edges = pd.DataFrame(
        {"a": np.minimum(a, b), "b": np.maximum(a, b), "weight": weights}, copy=False
    )
    genes = join_genes(len(representatives), edges)[representatives]
    inside = pairs[pairs.weight > 0]
    inside = inside[genes[inside.a] == genes[inside.b]]
    copies = np.flatnonzero(representatives != np.arange(len(genes)))
    links = [
        make_links("duplicate", representatives[copies], copies, np.inf),
        make_links("protein", inside.a, inside.b, -inside.log_odds),
    ]
    return genes, pd.concat(links)


def _pooled(links: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """The likeliest link between two groups, with what other kinds of evidence add in favour."""
    links = links[groups[links.a] != groups[links.b]]
    links = links.assign(code=pair_codes(groups[links.a], groups[links.b]))
    links = links.sort_values("log_odds", ascending=False, kind="stable")
    links = links.drop_duplicates(["code", "kind"])
    totals = links.log_odds.clip(lower=0).groupby(links.code).transform("sum")
    links["log_odds"] = totals.where(totals > 0, links.log_odds)
    return links.drop_duplicates("code").drop(columns="code")
