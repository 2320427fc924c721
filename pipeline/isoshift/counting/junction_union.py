"""Joining files that each list the junctions of their own samples, with zeros for the rest."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting.contigs import match_contigs
from isoshift.counting.coordinates import LENGTH_BITS, UNSTRANDED, GenomeAxis, pack, unpack
from isoshift.counting.runs import run_starts, sum_by_key
from isoshift.counting.spill import Spill, SpilledCounts, distinct_samples
from isoshift.inputs.count_tables.rows import CountRows
from isoshift_schemas.cube import STRANDS
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

STRAND_BITS = 2


def unite_junctions(
    pieces: Iterable[CountRows], annotated: list[str], spill: Spill
) -> SpilledCounts:
    """Features have chrom, start, end, strand and all samples' `reads`.

    Contigs take their names among `annotated`.
    """
    numbers: dict[str, int] = {}
    tables: dict[UPath, tuple[str, ...]] = {}
    stored = []
    for piece in pieces:
        tables[piece.path] = piece.samples
        places = _places(piece, annotated, numbers)
        stored.append((piece.samples, spill.add(places), spill.add(piece.counts)))
    samples = distinct_samples(list(tables.items()))
    extents = np.zeros(len(numbers), np.int32)
    for _, number, _ in stored:
        contig, _, end, _ = spill.load(number)
        np.maximum.at(extents, contig, end)
    axis = GenomeAxis(dict(zip(numbers, extents.tolist(), strict=True)))

    def keys_of(number: int) -> np.ndarray:
        contig, start, end, strand = spill.load(number).astype(np.int64)
        keys = pack(axis.bounds[contig] + start - 1, end - start + 1)
        return keys.astype(np.uint64) << STRAND_BITS | strand.astype(np.uint64)

    keys, reads = _sum_all(
        (keys_of(places), spill.load(counts).sum(axis=0)) for _, places, counts in stored
    )
    kept, row_of_key = np.unique(_stranded_twins(keys, reads), return_inverse=True)
    features = _features(keys[kept], axis).assign(reads=np.bincount(row_of_key, reads))
    sorted_pieces = []
    for names, number, counts in stored:
        rows, values = sum_by_key(
            row_of_key[keys.searchsorted(keys_of(number))], spill.load(counts).T
        )
        sorted_pieces.append((samples.index(names[0]), spill.add(np.vstack([rows, values.T]))))

    def read(wanted: np.ndarray) -> np.ndarray:
        rows, back = np.unique(wanted.astype(np.int32), return_inverse=True)
        counts = np.zeros((len(samples), len(rows)), np.int32)
        for first_sample, number in sorted_pieces:
            piece = spill.view(number)
            piece = piece[
                :, piece[0].searchsorted(rows[0]) : piece[0].searchsorted(rows[-1], "right")
            ]
            column = rows.searchsorted(piece[0])
            held = rows[column] == piece[0]
            counts[first_sample : first_sample + len(piece) - 1, column[held]] += piece[1:, held]
        return counts[:, back]

    if not features["reads"].any():
        raise IsoshiftError(f"{next(iter(tables))}: no junction has a read; give counts of reads")
    if unread := (features["reads"] == 0).sum():
        log.info("%s junctions have no unique read in any sample, and are left out", f"{unread:,}")
    return SpilledCounts(samples, features[features["reads"] > 0], read)


def _places(piece: CountRows, annotated: list[str], numbers: dict[str, int]) -> np.ndarray:
    """Rows for the contig's number, first base, last base and strand. New contigs get numbers."""
    start, end = piece.features["start"], piece.features["end"]
    if (wrong := (start == 0) | (end - start + 1 >= 1 << LENGTH_BITS)).any():
        raise IsoshiftError(
            f"{piece.path}, line {wrong.idxmax()}: not an intron of 1 to "
            f"{(1 << LENGTH_BITS) - 1:,} bases; remove the row"
        )
    codes, own = pd.factorize(piece.features["chrom"])
    names = zip(match_contigs(list(own), annotated), own, strict=True)
    contigs = np.array([numbers.setdefault(name or other, len(numbers)) for name, other in names])
    strand = pd.Index(STRANDS).get_indexer(piece.features["strand"])
    return np.stack([contigs[codes], start, end, np.where(strand < 0, UNSTRANDED, strand)])


def _sum_all(pieces: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Merging only when the new rows outnumber the old keeps both time and memory low."""
    held: list[tuple[np.ndarray, np.ndarray]] = []
    for piece in pieces:
        held.append(piece)
        if sum(len(keys) for keys, _ in held) > 2 * len(held[0][0]):
            held = [sum_by_key(*map(np.concatenate, zip(*held, strict=True)))]
    return sum_by_key(*map(np.concatenate, zip(*held, strict=True)))


def _stranded_twins(keys: np.ndarray, reads: np.ndarray) -> np.ndarray:
    """Each key's own place; but for unknown strand, that of the intron's commoner known strand."""
    intron, is_known = keys >> STRAND_BITS, keys % (1 << STRAND_BITS) != UNSTRANDED
    firsts = run_starts(intron)
    best = np.lexsort((-reads, ~is_known, intron))[firsts]
    return np.where(is_known, np.arange(len(keys)), best.repeat(np.diff(firsts, append=len(keys))))


def _features(keys: np.ndarray, axis: GenomeAxis) -> pd.DataFrame:
    place, length = unpack((keys >> STRAND_BITS).astype(np.int64))
    contig = axis.bounds.searchsorted(place, side="right") - 1
    start = place - axis.bounds[contig] + 1
    strand = pd.Index(STRANDS).take((keys % (1 << STRAND_BITS)).astype(np.int64))
    return pd.DataFrame(
        {
            "chrom": axis.names.take(contig),
            "start": start,
            "end": start + length - 1,
            "strand": strand,
        }
    )
