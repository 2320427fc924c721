"""How a table is declared. Writers and the output reference both follow these declarations."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "integer", "real", "boolean"]
    meaning: str
    optional: bool = False

    @property
    def prefix(self) -> str | None:
        """What a family of columns, declared as `mean_{group}`, has in common."""
        head, brace, _ = self.name.partition("{")
        return head if brace else None


@dataclass(frozen=True)
class Table:
    file_name: str
    meaning: str
    columns: tuple[Column, ...]

    def match(self, names: list[str]) -> dict[str, Column]:
        """Pair each name with its declaration, in the declared order."""
        exact = {column.name for column in self.columns}
        matched: dict[str, Column] = {}
        for column in self.columns:
            if column.prefix is not None:
                family = [n for n in names if n.startswith(column.prefix) and n not in exact]
                matched.update(dict.fromkeys(family, column))
            elif column.name in names:
                matched[column.name] = column
            elif not column.optional:
                raise ValueError(f"{self.file_name} lacks its column {column.name}")
        if undeclared := [name for name in names if name not in matched]:
            raise ValueError(f"{self.file_name} does not declare {undeclared}")
        return matched
