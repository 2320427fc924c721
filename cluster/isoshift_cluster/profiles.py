"""A cluster's settings: Dask's own configuration, with a profile file laid over it."""

import importlib
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask
import yaml

from isoshift_schemas.errors import IsoshiftError


def require_extra(library: str, extra: str) -> None:
    """Importing the library also gives Dask its default settings."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        importlib.import_module(library)
    except ImportError as error:
        raise IsoshiftError(
            f"--cluster {extra} needs {library.replace('_', '-')}; "
            f"install isoshift with its extra `{extra}`"
        ) from error
    # Importing dask-jobqueue makes Ctrl-C exit with the status of success.
    if signal.getsignal(signal.SIGINT) is not on_interrupt:
        signal.signal(signal.SIGINT, on_interrupt)


@contextmanager
def configured(section: str, file: str | None, own_keys: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Apply a profile to a section of Dask's configuration, and yield the section."""
    profile = _read(file, section) if file else {}
    known = {*dask.config.get(section), *own_keys}
    known = {key.replace("_", "-") for key in known}
    if unknown := sorted(set(profile) - known):
        raise IsoshiftError(
            f"{file}: {unknown[0]!r} is no setting; choose from {', '.join(sorted(known))}"
        )
    with dask.config.set({f"{section}.{key}": value for key, value in profile.items()}):
        yield {key.replace("_", "-"): value for key, value in dask.config.get(section).items()}


def whole_number(settings: dict[str, Any], key: str, default: int) -> int:
    value = settings.get(key)
    if value is not None and (not str(value).isdecimal() or int(value) < 1):
        raise IsoshiftError(f"the cluster's {key} is {value!r}; give a whole number, 1 or more")
    return int(value or default)


class _Loader(yaml.SafeLoader):
    """YAML reads 1:30:00 as the number 5400, which SLURM would take for minutes."""

    def integer(self, node: Any) -> Any:
        return node.value if ":" in node.value else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.integer)


def _read(file: str, section: str) -> dict[str, Any]:
    try:
        content = yaml.load(Path(file).expanduser().read_bytes(), _Loader) or {}
    except OSError as error:
        raise IsoshiftError(f"{file}: {error.strerror}; correct --cluster") from error
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise IsoshiftError(f"{file}{place}: not valid YAML; correct it") from error
    for level in section.split("."):  # A file of Dask's own layout will do too.
        if isinstance(content, dict) and level in content:
            content = content[level] or {}
    if not isinstance(content, dict):
        raise IsoshiftError(f"{file}: not a profile; write lines like `setting: value`")
    return {str(key).replace("_", "-"): value for key, value in content.items()}
