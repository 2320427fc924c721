"""Pictures of genes, and one offline page for a folder of results."""

MAKER = "Made by isoshift"
"""In the metadata of every page and picture."""
