"""The cube on disk: a zarr group of (sample, window) counts, with a group of junctions in it."""
