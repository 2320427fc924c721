"""Tracks for a genome browser: the events, and each group's usage and junctions in called genes."""

import io
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from upath import UPath

from isoshift.counting.runs import enumerate_runs
from isoshift.results.tables import file_stem
from isoshift.usage.events import junction_track
from isoshift.usage.events.colours import colour_of
from isoshift_cluster.ownership import is_replaceable, require_replaceable
from isoshift_cluster.storage import commit

MARK = 'track description="isoshift: '
"""How every track starts. A file that does not is somebody else's."""
FIRST_LINE = rb"\A" + MARK.encode()


def write_tracks(
    events: pd.DataFrame, windows: pd.DataFrame, groups: list[str], folder: UPath
) -> None:
    """`windows` are the called genes' rows of the window table."""
    features = windows
    windows = windows[windows["start"].notna() & (windows["kind"] != "junction")]
    tracks = {"events.bed": _bed(events[events["start"].notna()])}
    pieces = _without_overlaps(windows[windows[[f"usage_{g}" for g in groups]].notna().any(axis=1)])
    for index, group in enumerate(groups):
        name = file_stem(group)[:60]
        colour = ",".join(map(str, bytes.fromhex(colour_of(index)[1:])))
        header = f'{MARK}usage in {name}" type=bedGraph name="{name}" color={colour}\n'
        rows = pieces[["chrom", "start", "end", f"usage_{group}"]].dropna()
        # Not every node's locale can spell the name, and the number tells the files apart.
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        tracks[f"usage_{index + 1}_{file_stem(plain)}.bedGraph"] = header.encode() + _lines(rows)
        if len(arcs := junction_track.junction_rows(features, group)):
            header = f'{MARK}junctions in {name}" name="{name} junctions" '
            header += f"{junction_track.SETTINGS} color={colour}\n"
            tracks[f"junctions_{index + 1}_{file_stem(plain)}.bed"] = header.encode() + _lines(arcs)
    for name in tracks:
        require_replaceable(folder / name, FIRST_LINE)
    for path in [*folder.glob("*.bed"), *folder.glob("*.bedGraph")]:
        if path.stat().st_size and is_replaceable(path, FIRST_LINE):
            path.unlink()
    for name, content in tracks.items():
        commit(folder / name, content)


def _bed(events: pd.DataFrame) -> bytes:
    names = events["gene_name"] + ":" + events["event"]
    rows = pd.DataFrame(
        {
            "chrom": events["chrom"],
            "start": events["start"] - 1,
            "end": events["end"],
            "name": names.str.replace(r'[\s"]|^[=@+-]', "_", regex=True),
            "score": (events["difference"].fillna(0).clip(0, 1) * 1000).round().astype(int),
            "strand": events["strand"].where(events["strand"].isin(["+", "-"]), "."),
        }
    )
    header = f'{MARK}events" name="events"\n'
    return header.encode() + _lines(rows.sort_values(["chrom", "start"], kind="stable"))


def _without_overlaps(windows: pd.DataFrame) -> pd.DataFrame:
    """A bedGraph has one value a base. Where genes overlap, the better covered window gives it."""
    contig = pd.factorize(windows["chrom"], sort=True)[0].astype(np.int64) << 40
    start = contig + windows["start"].to_numpy(np.int64) - 1
    end = contig + windows["end"].to_numpy(np.int64)
    edges = np.sort(np.concatenate([start, end]))
    edges = edges[np.diff(edges, prepend=-1) != 0]
    first, last = edges.searchsorted(start), edges.searchsorted(end)
    window, step = enumerate_runs(last - first)
    piece = first[window] + step
    usage = windows.filter(regex="^usage_").fillna(0).to_numpy(float).sum(axis=1)
    order = np.lexsort([-usage[window], piece])
    order = order[np.diff(piece[order], prepend=-1) != 0]
    window, piece = window[order], piece[order]
    pieces = windows.iloc[window].round(4)
    return pieces.assign(start=edges[piece] - contig[window], end=edges[piece + 1] - contig[window])


def _lines(rows: pd.DataFrame) -> bytes:
    rows = rows.assign(chrom=rows["chrom"].str.replace(r'[\s"]', "_", regex=True))
    buffer = io.BytesIO()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(
        pa.Table.from_pandas(rows, preserve_index=False, nthreads=1), buffer, options
    )
    return buffer.getvalue()
