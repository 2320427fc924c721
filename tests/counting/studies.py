"""Small made-up studies, and their counts by brute force from pysam's view of the reads."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import pysam

from isoshift.cube.store import open_cube, read_junctions, read_parts

CONTIGS = {"chr1": 30_000, "chr2": 20_000, "chrU": 5_000}
EXON_COLUMNS = ["gene_id", "gene_name", "transcript_id", "chrom", "start", "end", "strand"]


@dataclass
class Read:
    chrom: str | None
    start: int
    """From 1."""
    cigar: str | None = "50M"
    flag: int = 0
    mapq: int = 60
    hits: int | None = 1
    mate: tuple[str, int] | None = None
    name: str | None = None


def exon_table(*transcripts):
    """From (gene, chrom, strand, [(start, end), ...])."""
    rows = [
        (gene, gene, f"t{number}", chrom, start, end, strand)
        for number, (gene, chrom, strand, exons) in enumerate(transcripts)
        for start, end in exons
    ]
    return pd.DataFrame(rows, columns=EXON_COLUMNS)


def write_gtf(path, exons):
    path.write_text(
        "".join(
            f"{row.chrom}\tx\texon\t{row.start}\t{row.end}\t.\t{row.strand}\t.\t"
            f'gene_id "{row.gene_id}"; transcript_id "{row.transcript_id}";\n'
            for row in exons.itertuples()
        )
    )
    return path


def write_bam(path, reads, contigs=CONTIGS, mode="wb"):
    """The header always claims that the reads are sorted."""
    sequences = [{"SN": name, "LN": length} for name, length in contigs.items()]
    header = {"HD": {"VN": "1.6", "SO": "coordinate"}, "SQ": sequences}
    random = np.random.default_rng(0)
    with pysam.AlignmentFile(str(path), mode, header=header) as file:
        for number, read in enumerate(reads):
            record = pysam.AlignedSegment(file.header)
            record.query_name, record.flag = read.name or f"read{number}", read.flag
            if read.mate:
                record.next_reference_name = read.mate[0]
                record.next_reference_start = read.mate[1] - 1
            record.reference_name, record.reference_start = read.chrom, read.start - 1
            record.cigarstring, record.mapping_quality = read.cigar, read.mapq
            bases = random.choice(list(b"ACGT"), record.infer_query_length() or 20)
            record.query_sequence = bytes(bases.astype(np.uint8)).decode()
            record.set_tag("XZ", "NHC text")
            record.set_tag("XB", [1, 2, 300])
            if read.hits is not None:
                record.set_tag("NH", read.hits)
            file.write(record)
    return path


def sheet(**files):
    return pd.DataFrame({"sample": list(files), "bam": [str(path) for path in files.values()]})


def random_exons(random):
    """Crowded genes: nested, on both strands and none, and at both ends of a contig."""
    transcripts = [("first", "chr1", "-", [(2, 90)]), ("last", "chr2", "+", [(19_800, 19_900)])]
    for gene in range(12):
        chrom, strand = random.choice(["chr1", "chr2"]), random.choice(list("++--."))
        steps = random.choice([1, 2, 40, 150, 900], 2 * random.integers(1, 6))
        bounds = (random.integers(1, 10_000) + np.cumsum(steps)).reshape(-1, 2).tolist()
        for exons in (bounds, bounds[::2]):
            transcripts.append((f"g{gene}", chrom, strand, exons))
    return exon_table(*transcripts)


def introns(exons):
    for _, own in exons.groupby("transcript_id"):
        for left, right in pairwise(own.sort_values("start").itertuples()):
            if right.start > left.end + 1:
                yield left.gene_id, left.chrom, left.end + 1, right.start - 1


def random_reads(random, exons, count):
    known = list(introns(exons))
    reads = [Read(None, 0, None, flag=4, mapq=0)]
    for _ in range(count):
        chrom = random.choice(list(CONTIGS), p=[0.5, 0.45, 0.05])
        start, cigar = random.integers(1, CONTIGS[chrom] - 4000), "3S20M"
        for _ in range(random.integers(4)):
            gap = random.choice(["2I", "3D", "5N", "700N"])
            cigar += f"{gap}{random.integers(1, 60)}{random.choice(list('MM=X'))}"
        if random.random() < 0.3:
            _, chrom, first, last = known[random.integers(len(known))]
            start, cigar = first - 1, f"1M{last - first + 1 + random.choice([0, 0, 7])}N30M2H"
        flag = random.choice([0, 16, 99, 147, 83, 163]) | random.choice([0] * 7 + [256, 1024, 2048])
        hits = random.choice([1, 1, 1, 2, 256, None])
        reads.append(Read(str(chrom), int(start), cigar, int(flag), random.choice([3, 60]), hits))
    return reads


def usable(record, multimappers=False, secondary=False, duplicates=True, min_mapq=0, **_):
    unique = record.get_tag("NH") == 1 if record.has_tag("NH") else record.mapping_quality >= 10
    return (
        not record.is_unmapped
        and (secondary or not (record.is_secondary or record.is_supplementary))
        and (multimappers or unique)
        and (duplicates or not record.is_duplicate)
        and record.mapping_quality >= min_mapq
    )


def _records(path, options):
    """Each usable record, with the strands of the genes that it may count for."""
    with pysam.AlignmentFile(str(path)) as file:
        for record in file:
            if usable(record, **options):
                minus = record.is_reverse != (record.is_paired and record.is_read2)
                strands = {"forward": "+-"[minus], "reverse": "-+"[minus]}
                yield record, [".", *strands.get(options.get("strandedness"), "+-")]


def brute_counts(path, windows, **options):
    """The counts, and how many reads went into them."""
    chrom, strand = (windows[name].to_numpy(str) for name in ("chrom", "strand"))
    start, end = windows["start"].to_numpy(), windows["end"].to_numpy()
    counts, counted = np.zeros(len(windows), int), 0
    for record, strands in _records(path, options):
        blocks = record.get_blocks()
        if options.get("whole_span"):
            blocks = [(blocks[0][0], blocks[-1][1])]
        hit = np.any([(left < end) & (right >= start) for left, right in blocks], axis=0)
        hit &= (chrom == record.reference_name) & np.isin(strand, strands)
        counts += hit
        counted += hit.any()
    return counts, counted


def brute_bases(path, parts, **options):
    """Each fragment covers a set of bases, whichever of its mates they are from."""
    fragments = defaultdict(set)
    for record, strands in _records(path, options):
        key = record.query_name, record.reference_name, tuple(strands)
        fragments[key].update(record.get_reference_positions())
    depth = defaultdict(lambda: np.zeros(max(CONTIGS.values()) + 5000, int))
    for (_, chrom, strands), positions in fragments.items():
        for strand in strands:
            depth[chrom, strand][list(positions)] += 1
    return [depth[p.chrom, p.strand][p.start - 1 : p.end].sum() for p in parts.itertuples()]


def stored_parts(cube):
    """With their genes' labels."""
    windows = open_cube(cube).windows
    parts, bases = read_parts(cube, 0, len(windows))
    return parts.join(windows[["gene_id", "chrom", "strand"]], on="window"), bases


def brute_junctions(path, windows, exons, **options):
    known = list(introns(exons))
    genes = windows.groupby(["gene_id", "chrom", "strand"], observed=True)
    spans = list(genes.agg({"start": "min", "end": "max"}).itertuples())
    found = Counter()
    for record, strands in _records(path, options):
        position = record.reference_start
        for kind, length in record.cigartuples:
            if kind == 3:
                first, last = position + 1, position + length
                here = [intron for intron in known if intron[1] == record.reference_name]
                same = {gene for gene, _, *ends in here if ends == [first, last]}
                kin = same or {gene for gene, _, a, b in here if a == first or b == last}
                for (gene, chrom, strand), left, right in spans:
                    holds = chrom == record.reference_name and left <= first and last <= right
                    if holds and strand in strands and (not kin or gene in kin):
                        found[gene, first, last, gene in same] += 1
            position += length * (kind in (0, 2, 3, 7, 8))
    return dict(found)


def stored_junctions(cube, sample=0):
    frame, counts = read_junctions(cube, 0, len(open_cube(cube).windows))
    pairs = zip(frame.itertuples(index=False, name=None), counts.toarray()[sample], strict=True)
    return {key: reads for key, reads in pairs if reads}
