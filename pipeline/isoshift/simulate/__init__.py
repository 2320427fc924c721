"""Simulated studies with a known truth."""

from isoshift.lazy import make_callable

make_callable(__name__, "isoshift.simulate.api:simulate")
