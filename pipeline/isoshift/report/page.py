"""One HTML file that holds its own data, styles and scripts."""

import json
from importlib import resources
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from isoshift.report import MAKER
from isoshift.usage.events.colours import COLOURS

ASSETS = resources.files("isoshift.report") / "assets"


def render(
    name: str, scripts: list[str], record: dict[str, Any], data: dict[str, Any], **context: Any
) -> str:
    """Fill in the template `name`. Scripts find `data` in the variable of that name."""
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["number"] = "{:,}".format
    text = json.dumps(
        {**data, "colours": COLOURS}, separators=(",", ":"), allow_nan=False, default=_plain
    )
    return templates.get_template(name).render(
        maker=MAKER,
        record=record,
        style=Markup(_asset("style.css")),
        # Without a "<", no name from a user's file can end the element that holds the data.
        data=Markup(text.replace("<", "\\u003c")),
        script=Markup("\n".join(map(_asset, ["charts.js", "table.js", *scripts]))),
        **context,
    )


def column(values: pd.Series, digits: int = 3) -> list[Any]:
    """For JSON: None where a value is missing, and reals cut to significant digits."""
    if not pd.api.types.is_float_dtype(values):
        return values.to_numpy(object, na_value=None).tolist()
    pairs = zip(values.tolist(), np.isfinite(values).tolist(), strict=True)
    return [float(f"{value:.{digits}g}") if finite else None for value, finite in pairs]


def columns(frame: pd.DataFrame, digits: int = 3) -> dict[str, list[Any]]:
    return {name: column(values, digits) for name, values in frame.items()}


def _plain(value: Any) -> Any:
    if value.dtype.kind != "f":
        return value.tolist()
    rounded, known = value.astype(float).round(5), np.isfinite(value)
    if not known.all():
        rounded = rounded.astype(object)
        rounded[~known] = None
    return rounded.tolist()


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
