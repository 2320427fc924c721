"""Compiled loops over arrays. Import them late: loading numba takes a moment."""
