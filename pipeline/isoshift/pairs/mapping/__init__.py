"""Reads against an assembly's contigs: their counts, and what joins them."""
