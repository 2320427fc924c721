"""Count tables. A format is a module with `recognises(lines)` and `read(path, name)`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from upath import UPath

from isoshift.inputs.count_tables import (
    featurecounts,
    htseq,
    jcounts,
    junction_bed,
    leafcutter,
    plain,
    qorts,
    quantifiers,
    rmats,
    star,
    transcript_matrix,
)
from isoshift.inputs.count_tables.rows import CountRows, sample_names
from isoshift.inputs.tables import describe, first_lines
from isoshift_schemas.errors import IsoshiftError

# Formats with a header of their own come first, and those that only their rows betray after.
FORMATS = (
    *(featurecounts, jcounts, rmats, qorts, quantifiers),
    *(leafcutter, star, junction_bed, transcript_matrix, htseq, plain),
)


def read_count_tables(paths: Sequence[UPath]) -> Iterator[CountRows]:
    """The rows of each table in turn, some at a time. All are of one form."""
    if not paths:
        raise IsoshiftError("no count table; give at least one")
    if repeated := [path for path, times in Counter(map(str, paths)).items() if times > 1]:
        raise IsoshiftError(f"{repeated[0]}: given twice; give each table once")
    form = None
    for path, name in zip(paths, sample_names([path.path for path in paths]), strict=True):
        lines = first_lines(path)
        if not (reader := next((each for each in FORMATS if each.recognises(lines)), None)):
            raise IsoshiftError(
                f"{path}: {describe(lines)}; give a count table of a kind that `isoshift import "
                "--help` lists, or one with the columns gene_id and feature_id"
            )
        piece = None
        for piece in reader.read(path, name):
            if piece.form != (form := form or piece.form):
                raise IsoshiftError(
                    f"{path}: counts {piece.form}, but {paths[0]} counts {form}; "
                    "import each kind into a cube of its own"
                )
            yield piece
        if piece is None:
            raise IsoshiftError(f"{path}: no rows of counts; add them")
