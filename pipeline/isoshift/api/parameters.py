"""What the public functions' parameters have in common."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields
from inspect import cleandoc
from typing import Any, TypeAlias, TypeVar

from isoshift.options import ComputeOptions, Options

Function = TypeVar("Function", bound=Callable[..., Any])
Names: TypeAlias = str | Sequence[str]
Numbers: TypeAlias = str | Sequence[int]

COUNTING = ("isoshift.counting.tallies", "isoshift.counting.assembly", "isoshift_cluster.warm_up")
TESTING = ("isoshift.usage.tasks", "isoshift.usage.events.tasks")
CLASSIFYING = ("scipy.stats", "isoshift.usage.classifiers.xgboost_trees", COUNTING[-1])
COMPARING_PAIRS = ("isoshift.pairs.classification", COUNTING[-1], "dask.dataframe")


def with_options(*kinds: type[Options]) -> Callable[[Function], Function]:
    """End the docstring with these options' descriptions, and offer them to the command line."""

    def decorate(function: Any) -> Any:
        function.options = {field.name: field for kind in kinds for field in fields(kind)}
        lines = [f"    {name}: {own.metadata['help']}" for name, own in function.options.items()]
        function.__doc__ = "\n".join([cleandoc(function.__doc__ or ""), *lines])
        return function

    return decorate


def warming(given: dict[str, Any], *modules: str) -> AbstractContextManager[Any]:
    """Have these modules loaded for any local workers, while the caller loads its own."""
    from isoshift_cluster.worker_server import expecting_workers

    compute = ComputeOptions.of(given)
    is_local = compute.cluster in (None, "local") and compute.workers != 1
    has_to_load = "pandas" not in sys.modules and not given.get("dry_run")
    return expecting_workers(modules, start=is_local and has_to_load)
