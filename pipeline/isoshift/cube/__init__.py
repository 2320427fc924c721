"""The cube on disk: a zarr group of (sample, window) counts, with junctions beside it."""
