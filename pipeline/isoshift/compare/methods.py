"""Each method's calls, from results folders and gene lists, on one background of genes."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.compare.gene_names import plain_ids, resolve
from isoshift.compare.options import CallOptions
from isoshift.inputs.gene_lists import read_gene_list
from isoshift.results.reading import Results
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.storage import Location, listed, locate
from isoshift_schemas.comparison_tables import CALLS
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.usage_tables import GENES, MODELS

log = logging.getLogger("isoshift")

Sources: TypeAlias = Location | Iterable[Location] | Mapping[str, Location]

CALLED = "called_"


@dataclass(frozen=True)
class Method:
    """Genes are as the source spells them."""

    name: str
    called: pd.Series
    tested: pd.Series | None = None
    """Unknown for a plain list."""
    top_windows: pd.Series | None = None
    """Of the called genes."""
    symbols: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))
    """By gene id."""


def named_paths(sources: Sources) -> list[tuple[str, UPath]]:
    """A source is named as in NAME=PATH, or after its file or folder."""
    if isinstance(sources, Mapping):
        return [(name, locate(source)) for name, source in sources.items()]
    named = []
    for source in listed(sources):
        match = re.fullmatch(r"([\w.-]+)=(.+)", str(source))
        if match and not locate(source).exists():
            named.append((match[1], locate(match[2])))
        else:
            path = locate(source)
            named.append((path.name if path.is_dir() else path.name.split(".")[0], path))
    return named


def read_methods(sources: list[tuple[str, UPath]], options: CallOptions) -> list[Method]:
    methods = []
    for name, path in sources:
        if not path.is_dir():
            methods.append(_of_list(name, path, options.fdr))
        elif (path / CALLS.file_name).exists() and not (path / GENES.file_name).exists():
            methods += _of_comparison(path)
        else:
            methods += _of_results(name, path, options)
    return methods


def tabulate(
    methods: list[Method], exons: pd.DataFrame | None, background: UPath | None
) -> pd.DataFrame:
    """The calls by gene id. No gene is `in_background` if nothing says which were tested."""
    _refuse_namesakes(methods)
    known = [method.symbols for method in methods]
    if exons is not None:
        known.append(exons.drop_duplicates("gene_id").set_index("gene_id")["gene_name"])
    symbols = pd.concat(known).astype(str)
    # An id that stands in for a name gives way to a real one from another source.
    symbols = symbols.iloc[np.argsort((symbols == symbols.index).to_numpy(), kind="stable")]
    symbols = symbols.set_axis(plain_ids(symbols.index.to_series()).to_numpy())
    symbols = symbols[~symbols.index.duplicated()]
    called = {method.name: resolve(method.called, symbols) for method in methods}
    tested = [resolve(own.tested, symbols) for own in methods if own.tested is not None]
    if background is not None:
        tested.append(resolve(read_gene_list(background)["gene"], symbols))
    genes = pd.Index(pd.concat([*called.values(), *tested]).unique(), name="gene_id").sort_values()
    calls = pd.DataFrame({CALLED + name: genes.isin(own) for name, own in called.items()}, genes)
    calls["gene_name"] = symbols.reindex(genes).fillna(genes.to_series())
    calls["in_background"] = False
    if tested:
        calls["in_background"] = np.all([genes.isin(own) for own in tested], axis=0)
        _account(calls, tested)
    return calls


def source_fingerprints(locations: Iterable[Location | None]) -> dict[str, str]:
    """Of input files, and of the tables of calls in input folders."""
    files = []
    for path in (locate(location) for location in locations if location is not None):
        tables = (path / table.file_name for table in (GENES, MODELS, CALLS))
        files += [table for table in tables if table.exists()] if path.is_dir() else [path]
    return fingerprints(*files)


def background_calls(calls: pd.DataFrame) -> pd.DataFrame:
    """A column a method, and a row for each gene of the background, or for all if it is unknown."""
    inside = calls["in_background"] | (not calls["in_background"].any())
    own = calls.loc[inside, calls.columns.str.startswith(CALLED)]
    return own.rename(columns=lambda name: name.removeprefix(CALLED)).astype(bool)


def _of_list(name: str, path: UPath, fdr: float) -> Method:
    genes = read_gene_list(path)
    if "q_value" not in genes:
        log.info("%s: a list of %s called genes", name, f"{genes['gene'].nunique():,}")
        return Method(name, genes["gene"])
    return Method(name, genes["gene"][genes["q_value"] < fdr], genes.dropna()["gene"])


def _of_results(name: str, folder: UPath, options: CallOptions) -> list[Method]:
    results = Results(folder, "test")
    genes = results.table(GENES)
    tables = {name: genes}
    if options.models:
        models = results.table(MODELS)
        present = [model for model in options.models if (models["model"] == model).any()]
        if not present:
            raise IsoshiftError(
                f"{folder}: has no results of {', '.join(options.models)}; "
                f"choose --models from {', '.join(models['model'].unique())}"
            )
        tables = {f"{name}.{model}": models[models["model"] == model] for model in present}
    symbols = genes.set_index("gene_id")["gene_name"]
    methods = []
    for own, table in tables.items():
        tested, called = (
            table[table["p_value"].notna()],
            table[table[options.call_by] < options.fdr],
        )
        methods.append(
            Method(own, called["gene_id"], tested["gene_id"], called["top_window"], symbols)
        )
    return methods


def _of_comparison(folder: UPath) -> list[Method]:
    calls = Results(folder, "compare").table(CALLS).set_index("gene_id")
    if not calls["in_background"].any():
        raise IsoshiftError(f"{folder}: its background is only a size; give the lists themselves")
    return [
        Method(
            str(name), own.index[own].to_series(), own.index.to_series(), None, calls["gene_name"]
        )
        for name, own in background_calls(calls).items()
    ]


def _refuse_namesakes(methods: list[Method]) -> None:
    names = [method.name.casefold() for method in methods]
    for index, method in enumerate(methods):
        if not method.name or names[index] in names[:index]:
            raise IsoshiftError(
                f"two methods are named {method.name!r}; name each source, as in first=PATH"
            )


def _account(calls: pd.DataFrame, tested: list[pd.Series]) -> None:
    background = calls.index[calls["in_background"]]
    if background.empty:
        examples = " and ".join(repr(own.iloc[0]) for own in tested if len(own))
        raise IsoshiftError(
            f"no gene was tested by every method (their ids look like {examples or 'nothing'}); "
            "use one kind of id, or give --annotation to match symbols"
        )
    log.info("%s genes were tested by every method", f"{len(background):,}")
    for name, inside in background_calls(calls).items():
        outside = calls.index[calls[f"{CALLED}{name}"] & ~calls["in_background"]]
        if len(outside):
            log.log(
                logging.INFO if inside.any() else logging.WARNING,
                "%s: %s calls are among them; %s are not, such as %s%s",
                *(name, f"{inside.sum():,}", f"{len(outside):,}", outside[0]),
                "" if inside.any() else "; if these are symbols, give --annotation",
            )
