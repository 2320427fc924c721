"""Options, declared once for the command line and for Python.

A module that declares options imports nothing heavy, because `--help` loads it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from isoshift_schemas.errors import IsoshiftError


def option(
    default: Any,
    help: str,
    *,
    metavar: str | None = None,
    choices: tuple[str, ...] | None = None,
    least: float | None = None,
    most: float | None = None,
    split: bool = True,
) -> Any:
    """Without `split`, the items of a list keep their commas."""
    limits = {"choices": choices, "least": least, "most": most}
    details = {"help": help, "metavar": metavar, "split": split, **limits}
    return field(default=default, metadata=details)


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """Checks choices and ranges. A field with a tuple default also takes `"a,b"` or a list."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """This class's share of a function's arguments."""
        return cls(**{own.name: given[own.name] for own in fields(cls) if own.name in given})

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            is_list = isinstance(declared.default, tuple)
            if is_list:
                value = _as_tuple(value, declared.metadata["split"])
                object.__setattr__(self, declared.name, value)
            for item in value if is_list else [value]:
                if item is not None:
                    _check(flag_name(declared.name), item, **declared.metadata)


@dataclass(frozen=True)
class ComputeOptions(Options):
    workers: int | None = option(None, "Cores to use.  [default: all that the job has]", least=1)
    cluster: str | None = option(
        None,
        "Where to compute: local, slurm[:PROFILE], kubernetes[:PROFILE] or a scheduler's address.",
        metavar="WHERE",
    )
    seed: int = option(0, "Seed for every random choice.", least=0)


@dataclass(frozen=True)
class DryRunOptions(Options):
    dry_run: bool = option(False, "Check the inputs and estimate the work, but write nothing.")


def _as_tuple(value: Any, split: bool) -> tuple[Any, ...]:
    items: list[Any] = []
    for item in [value] if isinstance(value, str) else () if value is None else value:
        if isinstance(item, str):
            items += filter(None, map(str.strip, item.split(",") if split else [item]))
        else:
            items.append(item if split else str(item))
    return tuple(items)


def _check(
    flag: str,
    value: Any,
    choices: tuple[str, ...] | None,
    least: float | None,
    most: float | None,
    **_: Any,
) -> None:
    if choices is not None and value not in choices:
        raise IsoshiftError(f"{flag} {value} is unknown; choose from {', '.join(choices)}")
    if least is not None and not value >= least:
        raise IsoshiftError(f"{flag} is {value}; give {least} or more")
    if most is not None and not value <= most:
        raise IsoshiftError(f"{flag} is {value}; give {most} or less")
