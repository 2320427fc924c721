"""Blind to the labels: each gene's splice graph, its events, and each sample's PSI."""
