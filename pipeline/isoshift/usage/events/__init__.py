"""What changed in each called gene, and what is needed to show it."""
