"""Prints docs/outputs.md from the declarations: `python -m isoshift_schemas.reference`."""

from collections.abc import Iterable, Iterator
from types import ModuleType

from isoshift_schemas import (
    comparison_tables,
    counting_tables,
    cube,
    event_tables,
    pairs_tables,
    usage_tables,
)
from isoshift_schemas.tables import Table

SECTIONS: dict[str, tuple[ModuleType, ...]] = {
    "The cube": (cube, counting_tables),
    "Usage": (usage_tables, event_tables),
    "Importance and comparisons": (comparison_tables,),
    "Pairs": (pairs_tables,),
}

PREAMBLE = """\
# Outputs

<!-- Made by `python -m isoshift_schemas.reference > docs/outputs.md`. -->

Coordinates in tables are 1-based and inclusive; BED is 0-based. An empty cell is a missing value.
In a TSV, text that a spreadsheet would run as a formula has a `'` in front. `provenance.json` in a
results folder, and the attributes of a cube, hold the format version, the versions of isoshift and
its libraries, the options, the seed and a fingerprint of each input. Its `complete` turns true
last, and its `files` are those that a second run replaces: any other file in the way stops the run.
`compare`, `enrich`, `sweep` and `simulate` keep the same record under a name of their own.
"""


def _tables(modules: Iterable[ModuleType]) -> list[Table]:
    values = (value for module in modules for value in vars(module).values())
    return list(dict.fromkeys(value for value in values if isinstance(value, Table)))


TABLES = [table for table in _tables(sum(SECTIONS.values(), ())) if table not in _tables([cube])]
"""Those that a results folder may hold."""


def reference() -> str:
    lines = [PREAMBLE]
    for title, modules in SECTIONS.items():
        lines += [f"## {title}\n", f"Format version {modules[0].FORMAT_VERSION}.\n"]
        if cube in modules:
            groups = {"": (cube.COUNTS, cube.PROPORTION)}
            groups["junctions/"] = (cube.JUNCTION_COUNTS, cube.OFFSETS)
            groups["parts/"] = (cube.PART_BASES, cube.OFFSETS)
            arrays = [
                (group + own.name, own.dimensions, own.dtype, own.meaning)
                for group, variables in groups.items()
                for own in variables
            ]
            lines += _grid(("array", "dimensions", "type", "meaning"), arrays)
        for table in _tables(modules):
            lines += [f"### {table.file_name}\n", f"{table.meaning}\n"]
            columns = [(own.name, own.kind, own.meaning) for own in table.columns]
            lines += _grid(("column", "type", "meaning"), columns)
            if table is usage_tables.GENES:
                lines += _grid(("status", "meaning"), usage_tables.STATUS_MEANINGS.items())
    return "\n".join(lines)


def _grid(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
    yield f"| {' | '.join(header)} |"
    yield "|" + " --- |" * len(header)
    for name, *cells in rows:
        yield f"| `{name}` | " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
    yield ""


if __name__ == "__main__":
    print(reference(), end="")
