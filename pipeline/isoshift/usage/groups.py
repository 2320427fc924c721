"""Which samples are in which group, after --merge and --contrast.

A group's name may hold the very commas and plus signs that these options put between names, so
they are read against the groups that the sheet has.
"""

import logging
import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from isoshift.inputs.cells import MISSING, parse_numbers
from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.results.tables import file_stem
from isoshift.usage.formula import Term, Variable, read_terms, spell
from isoshift.usage.options import DesignOptions
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

MAX_GROUPS = 50
MAX_CODED_LEVELS = 12
"""More distinct numbers than this are never taken for labels unasked."""


def by_contrast(sheet: SampleSheet, options: DesignOptions) -> dict[str, DesignOptions]:
    """The options of each contrast, by the folder of its results. A lone one needs no folder."""
    variable = grouping_variable(sheet, options, read_terms(sheet, options)[0])
    if variable is None:
        return {"": options}
    contrasts = _contrasts(options.contrast, _merged_groups(sheet, options, variable), sheet)
    if len(contrasts) < 2:
        return {"": replace(options, contrast=contrasts[0] if contrasts else ())}
    folders = [file_stem("_vs_".join(reversed(names))) for names in contrasts]
    if len({folder.casefold() for folder in folders}) < len(folders):
        raise IsoshiftError("two contrasts would share one folder; give each an --out of its own")
    return {
        folder: replace(options, contrast=names)
        for folder, names in zip(folders, contrasts, strict=True)
    }


def grouping_variable(sheet: SampleSheet, options: DesignOptions, tested: Term) -> Variable | None:
    """The tested term's variable, if the term is one column of categories."""
    [variable, *more] = tested
    is_named_group = variable.flag == "--group"
    if is_named_group or not (more or is_quantity(variable, sheet.column(variable.column))):
        return variable
    if options.contrast or options.merge:
        remedy = "edit the sheet instead" if more else f"test C({Variable(variable.column)})"
        raise IsoshiftError(
            f"--contrast and --merge choose among one column's groups, and {spell(tested)} is "
            f"{'an interaction' if more else 'numeric'}; leave them out, or {remedy}"
        )
    return None


def is_quantity(variable: Variable, column: pd.Series) -> bool:
    """Whether the column is meant as numbers, although some cells may be unreadable."""
    if variable.transforms:
        return not variable.is_marked_categorical
    has_only_digits = column.str.fullmatch(r"[-+]?[\d.,]+").to_numpy(bool)
    return bool((has_only_digits | np.isfinite(parse_numbers(column)[0])).mean() > 0.5)


def compared_groups(
    sheet: SampleSheet, options: DesignOptions, variable: Variable
) -> tuple[pd.Series, list[str]]:
    """The group of each line that takes part, and the groups in order."""
    groups = _merged_groups(sheet, options, variable)
    contrasts = _contrasts(options.contrast, groups, sheet)
    if len(contrasts) > 1:
        raise IsoshiftError("only run and test take several contrasts; give --contrast once")
    if contrasts:
        groups = groups[groups.isin(contrasts[0])]
    elif groups.nunique() > 2 and (missing := groups.str.lower().isin(MISSING)).any():
        raise IsoshiftError(
            f"{sheet.name}, line {missing.idxmax()}: {groups[missing].iloc[0]!r} may be a group or "
            "a missing value; remove its rows, or name the groups to compare with --contrast"
        )
    if groups.nunique() < 2:
        raise IsoshiftError(
            f"{sheet.name}: only one group ({groups.iloc[0]}) in column {variable.column!r}; "
            "a test needs two or more"
        )
    if variable.flag == "--group" and not contrasts and groups.nunique() > 2:
        _question_numbers(sheet, variable, groups)
    if groups.nunique() > MAX_GROUPS:
        raise IsoshiftError(
            f"{sheet.name}: column {variable.column!r} has {groups.nunique()} groups, over the "
            f"limit of {MAX_GROUPS}; test another column, or choose some with --contrast"
        )
    return groups, list(contrasts[0]) if contrasts else sorted(set(groups))


def labels(sheet: SampleSheet, name: str, lines: pd.Index) -> pd.Series:
    """A column of categories, with none missing and none spelled in two ways."""
    column = sheet.column(name)[lines].str.normalize("NFC")
    if (empty := column == "").any():
        raise IsoshiftError(
            f"{sheet.name}, line {empty.idxmax()}: no value in column {name!r}; "
            "fill it in, or remove the row"
        )
    spellings = column.sort_index().drop_duplicates()
    keys = spellings.map(_spelling_key)
    if (clash := keys.duplicated()).any():
        line = clash.idxmax()
        first = spellings[keys == keys[line]].iloc[0]
        raise IsoshiftError(
            f"{sheet.name}, line {line}: {column[line]!r} and {first!r} in column {name!r} differ "
            "only in letter case, spaces or a full stop; spell them alike, or clearly apart"
        )
    return column


def _question_numbers(sheet: SampleSheet, variable: Variable, groups: pd.Series) -> None:
    """Numbers stay groups only if they are few and each has replicates."""
    if not is_quantity(variable, groups):
        return
    sizes, trend = groups.value_counts(), f'--design "~ {variable}"'
    if len(sizes) > MAX_CODED_LEVELS or sizes.min() < 2:
        raise IsoshiftError(
            f"{sheet.name}: column {variable.column!r} holds {len(sizes)} different numbers; give "
            f'{trend} for a trend, or --design "~ C({variable})" for a group of each'
        )
    log.warning(
        "the %d numbers in column %r are taken as groups in no order; for a trend, give %s",
        *(len(sizes), variable.column, trend),
    )


def _spelling_key(label: str) -> str:
    letters = unicodedata.normalize("NFKC", label).casefold()
    return "".join(filter(str.isprintable, letters)).replace(" ", "").rstrip(".")


def _merged_groups(sheet: SampleSheet, options: DesignOptions, variable: Variable) -> pd.Series:
    groups = labels(sheet, variable.column, sheet.samples.index)
    for text in map(_as_in_sheet, options.merge):
        is_one_rule = _readings(text.partition("=")[2], "+", set(groups))
        for rule in [text] if is_one_rule else re.split(r",(?=[^,=]*=)", text):
            name, _, members = (part.strip() for part in rule.partition("="))
            if not name or not members:
                raise IsoshiftError(f"--merge {rule} is not understood; write it like EUR=CEU+FIN")
            groups = groups.mask(groups.isin(_names(members, "+", groups, "--merge", sheet)), name)
    return groups


def _contrasts(
    given: tuple[str, ...], groups: pd.Series, sheet: SampleSheet
) -> list[tuple[str, ...]]:
    """Either each of `given` is one group of a single contrast, or each is a contrast."""
    texts = list(dict.fromkeys(map(_as_in_sheet, given)))
    if len(texts) > 1 and set(groups).issuperset(texts):
        return [tuple(texts)]
    contrasts = [_names(text, ",", groups, "--contrast", sheet) for text in texts]
    if lone := [names[0] for names in contrasts if len(names) < 2]:
        raise IsoshiftError(
            f"--contrast {lone[0]} names only one group; write it like --contrast control,treated"
        )
    return list(dict.fromkeys(contrasts))


def _names(
    text: str, separator: str, groups: pd.Series, flag: str, sheet: SampleSheet
) -> tuple[str, ...]:
    present = sorted(set(groups))
    readings = _readings(text, separator, present)
    if len(readings) > 1:
        one, other = (" and ".join(map(repr, reading)) for reading in readings)
        raise IsoshiftError(
            f"{sheet.name}: {flag} could mean {one}, or {other}; repeat {flag} for each group"
        )
    if not readings:
        rest = text
        for name in sorted(present, key=len, reverse=True):
            between = re.escape(separator)
            rest = re.sub(rf"(^|{between})\s*{re.escape(name)}\s*(?={between}|$)", "", rest)
        raise IsoshiftError(
            f"{sheet.name}: {flag} names {rest.strip(separator + ' ')!r}, which is no group; "
            f"choose from {', '.join(map(repr, present[:MAX_GROUPS]))}"
        )
    return tuple(dict.fromkeys(readings[0]))


def _readings(text: str, separator: str, names: Collection[str]) -> list[tuple[str, ...]]:
    """Up to two ways in which the text is some of these names with separators between them."""
    pieces = text.split(separator)
    up_to: list[list[tuple[str, ...]]] = [[()]]
    for stop, piece in enumerate(pieces, start=1):
        found = [] if piece.strip() else list(up_to[-1])
        for start in range(stop):
            if (name := separator.join(pieces[start:stop]).strip()) in names:
                found += [(*before, name) for before in up_to[start]]
        up_to.append(list(dict.fromkeys(found))[:2])
    # A stray separator is passed over, but HER2+ is not HER2 with one.
    exact = [own for own in up_to[-1] if len(separator.join(own).split(separator)) == len(pieces)]
    return exact or [own for own in up_to[-1] if own]


def _as_in_sheet(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()
