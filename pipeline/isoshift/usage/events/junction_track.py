"""A group's splice junctions as BED12, from which IGV draws arcs as thick as their reads."""

import numpy as np
import pandas as pd

SETTINGS = "graphType=junctions"
"""For the track line."""


def junction_rows(windows: pd.DataFrame, group: str) -> pd.DataFrame:
    """Each intron with a base of exon on both sides. IGV takes the score for the reads."""
    junctions = windows[(windows["kind"] == "junction") & (windows[f"mean_{group}"] > 0)]
    junctions = junctions.sort_values(["chrom", "start", "end", f"mean_{group}"], kind="stable")
    junctions = junctions.drop_duplicates(["chrom", "start", "end", "strand"], keep="last")
    start, end, reads = junctions["start"] - 2, junctions["end"] + 1, junctions[f"mean_{group}"]
    return pd.DataFrame(
        {
            "chrom": junctions["chrom"].astype(str),
            "start": start,
            "end": end,
            "name": reads.map("{:.1f}".format).astype(str),
            "score": np.maximum(1, reads.round()).astype(int),
            "strand": junctions["strand"].astype(str),
            "thick_start": start,
            "thick_end": end,
            "colour": 0,
            "blocks": 2,
            "sizes": "1,1",
            "starts": "0," + (end - start - 1).astype(str),
        }
    )
