"""Reading --design and --term, or their shorthands, as terms made of the sheet's columns.

formulaic expands the operators. It evaluates nothing, since it would run a factor as Python.
"""

import ast
import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.usage.options import DesignOptions
from isoshift_schemas.errors import IsoshiftError

TRANSFORMS = {
    **dict.fromkeys(["C", "log", "log2", "log10", "sqrt", "center", "scale"], ()),
    "poly": ("degree",),
    "bs": ("df", "knots", "degree"),
    "cr": ("df", "knots"),
}
"""The arguments that each takes after the column, in order."""
MAX_DEGREE = 20
NAME = re.compile(r"`([^`]+)`|(?<![\w.])(\w(?:[\w.]| +(?=\w)|-(?=[^\W\d]))*+)(?!\s*[(=])")
NUMBER = re.compile(r"[\d.]+(e\d+)?")
FOREIGN = re.compile(r"[^\w\s+\-*:/().,=\[\]]|\*\*")


@dataclass(frozen=True)
class Variable:
    column: str
    """As the sheet spells it."""
    transforms: tuple[tuple[str, dict[str, Any]], ...] = ()
    """Names and arguments, the innermost first."""
    flag: str = "--design"
    """The option that named it, which decides whether numbers are categories."""

    @property
    def is_marked_categorical(self) -> bool:
        return self.transforms == (("C", {}),)

    def __str__(self) -> str:
        text = self.column if re.fullmatch(r"[^\W\d][\w.]*", self.column) else f"`{self.column}`"
        for name, arguments in self.transforms:
            text = f"{name}({text}{''.join(f', {key}={own}' for key, own in arguments.items())})"
        return text


Term: TypeAlias = tuple[Variable, ...]


def read_terms(sheet: SampleSheet, options: DesignOptions) -> tuple[Term, list[Term]]:
    """The tested term, and those to adjust for."""

    def shorthand(name: str, flag: str) -> Term:
        return (Variable(str(sheet.column(name).name), flag=flag),)

    if options.design is None:
        tested, others = shorthand(options.group, "--group"), []
    else:
        terms = _parse(options.design, "--design", sheet)
        tested = _tested_term(terms, options.term, sheet)
        others = [term for term in terms if term != tested]
    if options.block is not None:
        others.insert(0, shorthand(options.block, "--block"))
    return tested, others + [shorthand(name, "--covariates") for name in options.covariates]


def spell(term: Term) -> str:
    return ":".join(map(str, term))


def _tested_term(terms: list[Term], wanted: str | None, sheet: SampleSheet) -> Term:
    def columns(term: Term) -> set[str]:
        return {variable.column for variable in term}

    def containing(term: Term) -> list[Term]:
        return [other for other in terms if columns(term) < columns(other)]

    if wanted is None:
        return [term for term in terms if not containing(term)][-1]
    [asked, *more] = _parse(wanted, "--term", sheet)
    exact = [term for term in terms if set(map(str, term)) == set(map(str, asked))]
    # `time` is enough to name `bs(time, df=3)`.
    is_bare = all(own.is_marked_categorical or not own.transforms for own in asked)
    found = exact or [term for term in terms if is_bare and columns(term) == columns(asked)]
    if more or len(found) != 1:
        raise IsoshiftError(
            f"--term {wanted} is not one term of --design; "
            f"choose from {', '.join(map(spell, terms))}"
        )
    if wider := containing(found[0]):
        raise IsoshiftError(
            f"--term {wanted} has no single effect while --design holds {spell(wider[-1])}; "
            "test that interaction, or leave it out of the formula"
        )
    return found[0]


def _parse(text: str, flag: str, sheet: SampleSheet) -> list[Term]:
    """The terms in the order written, without the intercept, which every design has."""
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    names: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        """An identifier in place of a name, which may hold spaces or be a word of Python's."""
        if match[2] and NUMBER.fullmatch(match[2]):
            return match[0]
        return names.setdefault(match[1] or match[2], f"column{len(names)}")

    plain = NAME.sub(stand_in, unicodedata.normalize("NFC", text).strip().removeprefix("~"))
    try:
        if FOREIGN.search(plain):
            raise ValueError(plain)
        parsed = DefaultFormulaParser(include_intercept=False).get_terms(plain).root
        written = {key: name for name, key in names.items()}
        terms = [
            [_variable(ast.parse(own.expr, mode="eval").body, written) for own in term.factors]
            for term in parsed
            if str(term) != "1"
        ]
    except (FormulaicError, SyntaxError, ValueError, LookupError, TypeError) as error:
        raise IsoshiftError(
            f"{flag} {text!r} is not understood; join columns with + * and :, as in "
            f"'~ batch + genotype * treatment', put odd names in backticks, and use only "
            f"{', '.join(TRANSFORMS)}, as in bs(time, df=3) with df from 1 to {MAX_DEGREE}"
        ) from error
    if not terms:
        raise IsoshiftError(f"{flag} {text!r} has no term; name a column of {sheet.name}")
    columns = {name: str(sheet.column(name).name) for name in names}
    spelled = [{str(v := replace(own, column=columns[own.column])): v for own in t} for t in terms]
    unique: dict[frozenset[str], Term] = {}
    for term in spelled:
        unique.setdefault(frozenset(term), tuple(term.values()))
    return list(unique.values())


def _variable(node: ast.expr, columns: dict[str, str]) -> Variable:
    """Raises ValueError or LookupError for all but a column inside known transforms."""
    match node:
        case ast.Name(key):
            return Variable(columns[key])
        case ast.Call(ast.Name(name), [first, *rest], keywords):
            inner, allowed = _variable(first, columns), TRANSFORMS[name]
            given = [*zip(allowed[: len(rest)], rest, strict=True)]
            given += [(str(keyword.arg), keyword.value) for keyword in keywords]
            arguments = {key: ast.literal_eval(value) for key, value in given}
            transforms = (*inner.transforms, (name, arguments))
            is_valid = all(key in allowed and _fits(key, own) for key, own in arguments.items())
            if is_valid and (len(transforms) == 1 or "C" not in dict(transforms)):
                return replace(inner, transforms=transforms)
    raise ValueError(ast.unparse(node))


def _fits(argument: str, value: Any) -> bool:
    if argument == "knots":
        return isinstance(value, list) and all(isinstance(own, int | float) for own in value)
    return isinstance(value, int) and 1 <= value <= MAX_DEGREE
