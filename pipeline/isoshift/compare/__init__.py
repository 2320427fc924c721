"""Other methods, overlaps with them, and enrichment."""
