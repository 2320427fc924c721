"""Paralog or isoform: from reads or an assembly to a gene map."""
