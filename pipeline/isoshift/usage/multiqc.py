"""A section for MultiQC, in the form of its custom content: the calls, and a row a sample."""

import json
import re
from html import escape
from typing import Any

import pandas as pd

from isoshift_cluster.digests import digest
from isoshift_schemas.usage_tables import SAMPLES, Status

SHOWN: dict[str, dict[str, Any]] = {
    "group": {"title": "Group"},
    "flags": {"title": "Flags"},
    "weight": {"title": "Weight", "format": "{:.2f}", "min": 0, "scale": "RdYlGn"},
    "exonic_counts": {"title": "Exonic counts", "format": "{:,.0f}", "min": 0},
    "three_prime_bias": {"title": "3' bias", "format": "{:.2f}"},
    "intronic_background": {"title": "Intronic background", "format": "{:.2f}"},
    "flanking_background": {"title": "Flanking background", "format": "{:.2f}"},
}


def multiqc_section(samples: pd.DataFrame, summary: dict[str, Any], fdr: float) -> dict[str, Any]:
    """`samples` is sample_qc.tsv. Each comparison has an id of its own, so none hides another."""
    name = "isoshift_" + digest(summary["groups"], summary["design"], summary["term"])[:8]
    meanings = {column.name: column.meaning for column in SAMPLES.columns}
    shown = samples.set_index("sample").filter(SHOWN).dropna(axis=1, how="all")
    tested = summary["statuses"].get(Status.TESTED, 0)
    calls = (
        f"{summary['called']:,} of {tested:,} tested genes differ in isoform usage at q < {fdr:g}."
    )
    # MultiQC undoes the escaping of a title in its menu.
    title = re.sub("[<>]", "_", f"{summary['term']}: {', '.join(summary['groups'])}")
    rows = json.loads(shown.to_json(orient="index", double_precision=4))
    return {
        "id": name,
        "parent_id": "isoshift",
        "parent_name": "isoshift",
        "section_name": escape(title),
        "description": escape(" ".join([calls, *summary["warnings"]])),
        "plot_type": "table",
        "pconfig": {"id": f"{name}_samples", "title": "isoshift: samples"},
        "headers": {own: {**SHOWN[own], "description": meanings[own]} for own in shown},
        "data": {
            sample: {
                # MultiQC puts a cell's text into its page as it is.
                own: escape(cell, quote=False) if isinstance(cell, str) else cell
                for own, cell in row.items()
                if cell is not None
            }
            for sample, row in rows.items()
        },
    }
