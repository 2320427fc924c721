"""Dask clients, and resumable tasks with progress. Knows no biology."""
