"""Paralog or isoform: from reads or an assembly to a gene map."""

from isoshift.lazy import exports

_FUNCTIONS = {
    "classify": "isoshift.pairs.classification:classify",
    "label": "isoshift.pairs.labelling:label",
    "train": "isoshift.pairs.training:train",
    "evaluate": "isoshift.pairs.evaluation:evaluate",
    "assemble": "isoshift.pairs.assembly:assemble",
    "alignment_text": "isoshift.pairs.display:alignment_text",
}

__all__ = list(_FUNCTIONS)
__getattr__ = exports(__name__, _FUNCTIONS)
