"""What users find in `isoshift.pairs`."""

from isoshift.api.assembling import assemble
from isoshift.api.pairs import alignment_text, classify, evaluate, label, train

__all__ = ["alignment_text", "assemble", "classify", "evaluate", "label", "train"]
