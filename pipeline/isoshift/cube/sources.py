"""Which alignment files each of a cube's samples was counted from."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from upath import UPath

from isoshift.cube import format1
from isoshift_cluster.credentials import without_credentials
from isoshift_cluster.storage import commit, file_details, for_each_file, read_json
from isoshift_schemas.errors import IsoshiftError

FILE = "sources.json"


@dataclass(frozen=True)
class CountedFile:
    path: str
    size: int | None
    fingerprint: str
    tally: str
    """The name under which its counts are saved."""


@dataclass(frozen=True)
class Sources:
    """Saved apart from the cube's attributes, so that they outlive an interrupted rewrite."""

    settings: str
    """A digest of the annotation, the options and isoshift's version."""
    samples: dict[str, list[CountedFile]]

    @property
    def tallies(self) -> dict[str, list[str]]:
        return {sample: [file.tally for file in files] for sample, files in self.samples.items()}

    def save(self, cube: UPath) -> None:
        commit(cube / FILE, without_credentials(json.dumps(asdict(self))).encode())

    @classmethod
    def load(cls, cube: UPath) -> "Sources":
        """A cube of imported counts has none."""
        record = read_json(cube / FILE) or format1.sources(cube)
        samples = record.get("samples", {}).items()
        files = {sample: [CountedFile(**file) for file in own] for sample, own in samples}
        return cls(record.get("settings", ""), files)


def refuse_other_files(cube: UPath, listed: Mapping[str, Sequence[UPath]], sheet: str) -> None:
    """A sheet may have been changed since counting, as to mend a mix-up of samples.

    A file is known by its size, or else by the end of its path, so the study may have moved.
    """
    counted = Sources.load(cube).samples
    owners: dict[Any, list[tuple[str, int]]] = defaultdict(list)
    for sample, files in counted.items():
        for number, file in enumerate(files):
            for trait in _traits(file.path, file.size):
                owners[trait].append((sample, number))
    listed = {sample: paths for sample, paths in listed.items() if counted.get(sample)}
    paths = [path for own in listed.values() for path in own]
    sizes = dict(zip(paths, for_each_file(_size, paths), strict=True))
    for sample, own in listed.items():
        found = set()
        for path in own:
            candidates = (owners[trait] for trait in _traits(str(path), sizes[path]))
            found.update(next((each for each in candidates if len(each) == 1), []))
            is_comparable = sizes[path] and counted[sample][0].size
            if is_comparable and not any(owners[t] for t in _traits(str(path), sizes[path])):
                found.add(("", 0))
        if any(owner != sample for owner, _ in found) or len(own) != len(counted[sample]):
            raise IsoshiftError(
                f"{sheet}: sample {sample!r} has {_names(list(map(str, own)))}, but {cube} holds "
                f"the counts of {_names([file.path for file in counted[sample]])}; update it "
                "with isoshift count or run, which read only new files, or drop the bam column"
            )


def _traits(path: str, size: int | None) -> list[Any]:
    """The surest first."""
    parts = without_credentials(path).split("/")
    return [*filter(None, [size]), *("/".join(parts[first:]) for first in range(len(parts)))]


def _size(path: UPath) -> int | None:
    try:
        return file_details(path)["size"]
    except (IsoshiftError, OSError):  # Testing needs no alignments.
        return None


def _names(paths: list[str]) -> str:
    return without_credentials(" and ".join(paths))
