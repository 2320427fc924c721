"""One HTML file that holds its own data, styles and scripts."""

import base64
import json
import zlib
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
    name: str,
    scripts: list[str],
    record: dict[str, Any],
    data: dict[str, Any],
    packs: dict[str, str] | None = None,
    **context: Any,
) -> str:
    """Fill in the template `name`. Scripts find `data` in the variable of that name.

    `packs` come from `pack`, and `await unpack(name)` opens one. They end the page, in their
    order, so that its first screen does not wait for them.
    """
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["number"] = "{:,}".format
    return templates.get_template(name).render(
        maker=MAKER,
        record=record,
        style=Markup(_asset("style.css")),
        # Without a "<", no name from a user's file can end the element that holds the data.
        data=Markup(_json({**data, "colours": COLOURS}).replace("<", "\\u003c")),
        script=Markup("\n".join(map(_asset, ["page.js", "charts.js", "table.js", *scripts]))),
        packs=packs or {},
        **context,
    )


def pack(value: Any) -> str:
    """Compressed JSON as text, which costs a page almost nothing until it is opened."""
    return base64.b64encode(zlib.compress(_json(value).encode(), 4)).decode()


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=_plain)


def column(values: pd.Series, digits: int | None = 3) -> list[Any]:
    """For JSON: None where a value is missing, and reals cut to significant digits, if given."""
    if digits is None or not pd.api.types.is_float_dtype(values):
        return values.to_numpy(object, na_value=None).tolist()
    pairs = zip(values.tolist(), np.isfinite(values).tolist(), strict=True)
    return [float(f"{value:.{digits}g}") if finite else None for value, finite in pairs]


def columns(frame: pd.DataFrame, digits: int | None = 3) -> dict[str, list[Any]]:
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
