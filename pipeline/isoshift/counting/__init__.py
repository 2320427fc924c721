"""From an annotation and alignments, or from count tables, to the cube."""
