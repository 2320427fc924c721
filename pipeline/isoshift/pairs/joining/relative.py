"""Links between pieces that match different parts of one protein of a related species."""

import numpy as np
import pandas as pd

from isoshift.pairs.candidates import search_across
from isoshift.pairs.collection import Collection
from isoshift.pairs.joining.contigs import Contigs
from isoshift.pairs.joining.evidence import HOMOLOG_SCORE
from isoshift.pairs.joining.links import make_links
from isoshift.pairs.options import CompareOptions
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.workspace import Part, Workspace

PAIRS_A_TASK = 50_000
NEARLY_BEST = 0.95
"""The relative's isoforms score about the same."""
MOST_OVERLAP = 25
LOG_ODDS = 2.5


def match_relative(
    steps: Steps, collection: Collection, proteins: list[bytes], comparing: CompareOptions
) -> pd.DataFrame:
    """Each sequence's best hits: its `number`, and the `target`, `start` and `end`."""
    both, queries, _, pairs = search_across(steps, collection, proteins, comparing)
    blocks = np.array_split(pairs, len(pairs) // PAIRS_A_TASK + 1)
    keys = [steps.keep("pairs", {"pairs": block}) for block in blocks]
    found = steps.gather("Matching the relative", _locate, keys, steps.workspace, both.keys[0])
    steps.release()
    hits = pd.DataFrame(found["hits"], columns=["query", "target", "score", "start", "end"])
    best = hits.groupby("query").score.transform("max")
    hits = hits[(hits.score >= HOMOLOG_SCORE) & (hits.score >= NEARLY_BEST * best)]
    return hits.merge(pd.DataFrame({"query": queries, "number": np.arange(len(queries))}))


def _locate(key: str, workspace: Workspace, sequences_key: str) -> Part:
    from isoshift.pairs.kernels.hits import locate_hits

    sequences, pairs = loaded(workspace, sequences_key), workspace.load(key)["pairs"]
    hits = locate_hits(sequences["residues"], sequences["residue_offsets"], pairs)
    return {"hits": np.hstack([pairs, hits])}


def relative_links(hits: pd.DataFrame, contigs: Contigs, groups: np.ndarray) -> pd.DataFrame:
    """Link the groups that follow each other along a protein.

    If two groups match the same part of it, the gene has been duplicated since the species
    parted, and nothing tells which pieces belong together.
    """
    hits = hits.assign(group=groups[hits.number])
    pieces = hits.sort_values(["start", "number"]).groupby(["target", "group"], as_index=False)
    pieces = pieces.agg(start=("start", "min"), first=("number", "first"))
    lasts = hits.sort_values(["end", "number"]).drop_duplicates(["target", "group"], keep="last")
    pieces = pieces.merge(lasts[["target", "group", "end", "number"]])
    pieces = pieces.sort_values(["target", "start", "first"], ignore_index=True)
    before = pieces[pieces.duplicated("target", keep="last")].reset_index(drop=True)
    after = pieces[pieces.duplicated("target")].reset_index(drop=True)
    is_duplicated = before.target.isin(before.target[before.end - after.start > MOST_OVERLAP])
    a, b = before.number[~is_duplicated], after["first"][~is_duplicated]
    ends = contigs.codes_at(a, contigs.lengths[a]), contigs.codes_at(b, np.zeros(len(b)))
    in_orf = contigs.continue_coding(a, b, *ends, np.zeros(len(a), bool))
    return make_links("relative", a, b, LOG_ODDS, in_orf)
