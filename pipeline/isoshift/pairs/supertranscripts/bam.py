"""Each sample's reads on the superTranscripts, as a BAM file."""

import struct
from collections.abc import Sequence

import numpy as np
from upath import UPath

from isoshift.counting import bgzf
from isoshift.pairs.mapping.tasks import FRAGMENTS_A_BATCH
from isoshift.pairs.supertranscripts.placing import load_placed
from isoshift.pairs.supertranscripts.splice_sites import Sites
from isoshift_cluster.steps import loaded
from isoshift_cluster.storage import committing
from isoshift_cluster.workspace import Part, Workspace


def write_bam(task: tuple[UPath, Sequence[str]], workspace: Workspace, axis_key: str) -> Part:
    from isoshift.pairs.supertranscripts.bam_kernels import write_records

    path, keys = task
    axis = loaded(workspace, axis_key)
    places = [axis[name] for name in ("origins", "references", *Sites._fields)]
    with committing(path) as file:
        file.write(axis["header"].tobytes())
        for number, key in enumerate(keys):
            reads, blocks = load_placed(workspace, key)
            records = write_records(reads, blocks, number * FRAGMENTS_A_BATCH, *places)
            file.write(bgzf.compress(records.tobytes()))
        file.write(bgzf.END_OF_FILE)
    return {}


def bam_header(lengths: dict[str, int]) -> np.ndarray:
    lines = [f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in lengths.items()]
    text = "".join(["@HD\tVN:1.6\tSO:unsorted\tGO:query\n", *lines]).encode()
    pieces = [b"BAM\1", struct.pack("<i", len(text)), text, struct.pack("<i", len(lengths))]
    for name, length in lengths.items():
        pieces += [struct.pack("<i", len(name) + 1), name.encode(), struct.pack("<bi", 0, length)]
    return np.frombuffer(bgzf.compress(b"".join(pieces)), np.uint8)
