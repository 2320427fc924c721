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
from isoshift.pairs.joining.evidence import MOST_LOG_ODDS, Evidence
from isoshift.pairs.joining.expression import expression_log_odds
from isoshift.pairs.joining.links import JOINING_MARGIN, make_links, merge_linked, pair_codes

CONTEXT_SHARE = 0.8
MOST_ERRORS = 0.01
LEAST_SHARED, LONG_SHARED, FRAGMENT_COVER, RAGGED_END = 100, 300, 0.5, 30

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
    """The pairs that may be alleles, with the log odds of that."""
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
    genes, by_proteins = _join_proteins(representatives, pairs[pairs.weight != 0])
    paralogs = pairs.loc[pairs.is_homologous & (pairs.log_odds > JOINING_MARGIN), ["a", "b"]]

    def merge(links: pd.DataFrame, paralogs: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
        # Beyond its main ORF, a contig with two may be in either gene.
        is_single = contigs.second_codons == 0
        is_sound = (links.in_orf_a | is_single[links.a]) & (links.in_orf_b | is_single[links.b])
        links = links.assign(log_odds=links.log_odds.where(is_sound, links.log_odds.clip(upper=2)))
        return merge_linked(genes, links, contigs.is_coding, paralogs)

    genes, by_bases = merge(_nucleotide_links(overlaps, contigs, genes), paralogs)
    partners = alleles.diverged_partners(overlaps, genes)
    coding_genes = len(np.unique(genes[contigs.is_coding]))
    peak = alleles.fit_peak(partners, genes, coding_genes, allele_divergence)
    partners = alleles.weigh_partners(partners, peak)
    in_orfs = partners.in_orf_a > 0, partners.in_orf_b > 0
    links = make_links("allele", partners.a, partners.b, partners.log_odds, *in_orfs)
    genes, by_alleles = merge(links, paralogs[:0])
    used = [by_proteins, by_bases, by_alleles]
    if finders:
        links = pd.concat([find(genes) for find in finders], ignore_index=True)
        links = _pooled(links, genes)
        links["log_odds"] += expression_log_odds(links, levels, genes)
        genes, by_links = merge(links, paralogs)
        used.append(by_links)
    related = pairs.loc[pairs.is_related, ["a", "b"]]
    undecided = partners[partners.undecided & (genes[partners.a] != genes[partners.b])]
    undecided_with = np.full(count, -1)
    undecided_with[undecided.a[::-1]] = undecided.b[::-1]
    return Groups(
        representatives,
        genes,
        components(count, genes[related.a], genes[related.b])[genes],
        *find_chimeras(overlaps, contigs, genes),
        undecided_with,
        pd.concat(used, ignore_index=True),
        partners[partners.undecided],
        peak,
    )


def in_context(pairs: pd.DataFrame, groups: Groups) -> np.ndarray:
    """Each pair's log odds, drawn towards those of either sequence with the other's gene.

    Two fragments may overlap only where their genes agree; their other pairs tell.
    """
    genes = groups.genes
    a, b = pairs.a.to_numpy(np.int64), pairs.b.to_numpy(np.int64)
    own = pairs.log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS).to_numpy()
    links = pd.factorize(np.concatenate([a << 32 | genes[b], b << 32 | genes[a]]))[0]
    totals, counts = np.bincount(links, np.tile(own, 2)), np.bincount(links)
    from_a, from_b = links.reshape(2, -1)
    means = (totals[from_a] + totals[from_b] - own) / (counts[from_a] + counts[from_b] - 1)
    return pairs.log_odds.to_numpy() + CONTEXT_SHARE * (means - own)


def _set_aside(count: int, near: pd.DataFrame) -> np.ndarray:
    """Each near-duplicate goes to the closest longer sequence that is not one itself."""
    near = near.sort_values(["b", "log_odds", "a"])
    representatives = np.arange(count)
    for a, b in zip(near.a.tolist(), near.b.tolist(), strict=True):
        if representatives[a] == a and representatives[b] == b:
            representatives[b] = a
    return representatives


def _join_proteins(
    representatives: np.ndarray, pairs: pd.DataFrame
) -> tuple[np.ndarray, pd.DataFrame]:
    """The groups, and links that span them."""
    a, b = representatives[pairs.a], representatives[pairs.b]
    edges = pd.DataFrame({"a": np.minimum(a, b), "b": np.maximum(a, b), "weight": pairs.weight})
    genes = join_genes(len(representatives), edges[a != b])[representatives]
    inside = pairs[(genes[pairs.a] == genes[pairs.b]) & (pairs.weight > 0)]
    copies = np.flatnonzero(representatives != np.arange(len(genes)))
    links = [
        make_links("duplicate", representatives[copies], copies, np.inf),
        make_links("protein", inside.a, inside.b, -inside.log_odds),
    ]
    return genes, pd.concat(links)


def _nucleotide_links(pairs: pd.DataFrame, contigs: Contigs, groups: np.ndarray) -> pd.DataFrame:
    """Nearly identical bases, whatever the ORFs say.

    A stretch within both contigs may be a repeat, so only a contig's longest such stretch counts.
    """
    pairs = pairs[groups[pairs.a] != groups[pairs.b]]
    pairs = pairs[(pairs.changes <= MOST_ERRORS * pairs.aligned) & (pairs.aligned >= LEAST_SHARED)]
    shorter = np.minimum(contigs.lengths[pairs.a], contigs.lengths[pairs.b])
    is_end_to_end = (pairs.unshared_ends <= RAGGED_END) & (pairs.aligned < shorter - RAGGED_END)
    is_long = pairs.aligned >= np.minimum(FRAGMENT_COVER * shorter, LONG_SHARED)
    scores = (pairs.aligned - pairs.changes / MOST_ERRORS / 2).where(is_long | is_end_to_end)
    is_best = scores.groupby(pairs.b).rank("first", ascending=False) == 1
    kept = is_best | (is_end_to_end & alleles.differ_by_errors(pairs))
    pairs, scores = pairs[kept], scores[kept]
    in_orfs = (pairs[name] >= RAGGED_END for name in ("in_orf_a", "in_orf_b"))
    return make_links("nucleotides", pairs.a, pairs.b, np.log(scores), *in_orfs)


def _pooled(links: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """The likeliest link between two groups, with what other kinds of evidence add in favour."""
    links = links[groups[links.a] != groups[links.b]]
    links = links.assign(code=pair_codes(groups[links.a], groups[links.b]))
    links = links.sort_values("log_odds", ascending=False, kind="stable")
    links = links.drop_duplicates(["code", "kind"])
    totals = links.log_odds.clip(lower=0).groupby(links.code).transform("sum")
    links["log_odds"] = totals.where(totals > 0, links.log_odds)
    return links.drop_duplicates("code").drop(columns="code")
