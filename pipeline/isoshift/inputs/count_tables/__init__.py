"""Count tables. A format is a module with `recognises(lines)` and `read(path, name)`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from upath import UPath

from isoshift.inputs.count_tables import featurecounts, htseq, plain
from isoshift.inputs.count_tables.rows import CountRows, sample_names
from isoshift.inputs.tables import first_lines
from isoshift_schemas.errors import IsoshiftError

FORMATS = (featurecounts, htseq, plain)


def read_count_tables(paths: Sequence[UPath]) -> Iterator[CountRows]:
    """The rows of each table in turn, some at a time."""
    if not paths:
        raise IsoshiftError("no count table; give at least one")
    if repeated := [path for path, times in Counter(map(str, paths)).items() if times > 1]:
        raise IsoshiftError(f"{repeated[0]}: given twice; give each table once")
    for path, name in zip(paths, sample_names([path.path for path in paths]), strict=True):
        lines = first_lines(path)
        yield from next(each for each in FORMATS if each.recognises(lines)).read(path, name)
