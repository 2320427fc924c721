"""The cube: a zarr 3 group of windows, with a further group for each other kind of count.

A reader asks only for the groups and sample coordinates that it finds, so adding either one
needs no new format.
"""

from dataclasses import dataclass
from typing import Literal

from isoshift_schemas.tables import Column, Table

FORMAT_VERSION = 2

KINDS = ("upstream", "exon", "intron", "downstream", "feature")


class Kind:
    """Positions in `KINDS`, and then a junction. numpy is slow to convert an enum's members."""

    UPSTREAM, EXON, INTRON, DOWNSTREAM, FEATURE, JUNCTION = range(6)


RowsAre = Literal["windows", "parts", "junctions", "events", "transcripts", "features"]
"""What a cube's main rows count. Features are rows of unknown nature."""

STRANDS = ("+", "-", ".")
STRANDEDNESS = ("unstranded", "forward", "reverse")


@dataclass(frozen=True)
class Variable:
    """An array. A lost chunk shows as -1 or NaN: never as zero, which would pass for data."""

    name: str
    dtype: str
    dimensions: str
    meaning: str


COUNTS = Variable("counts", "int32", "sample, window", "Reads that overlap the window.")
PROPORTION = Variable(
    "proportion",
    "float32",
    "sample, window",
    "Count / sum of the gene's counts / window length (1 if unknown); NaN if that sum is 0.",
)
JUNCTION_COUNTS = Variable("counts", "int32", "sample, junction", "Reads that cross the junction.")
PART_BASES = Variable(
    "bases", "int64", "sample, part", "Aligned bases in the part. Where mates overlap, one counts."
)
OFFSETS = Variable(
    "offsets",
    "int64",
    "window_bound",
    "How many of the group's rows are of genes that begin before a window.",
)

WINDOWS = Table(
    "windows.parquet",
    "A row a window. Genes are in genome order; a gene's rows are adjacent and run 5' to 3'.",
    (
        Column("gene_id", "text", "The gene's id."),
        Column("gene_name", "text", "The gene's name, or its id if it has none."),
        Column("feature_id", "text", "The window's label, such as exon2_win1."),
        Column("kind", "text", f"One of {', '.join(KINDS)}; a feature is an imported row."),
        Column("chrom", "text", "The contig as the annotation names it; empty if unknown."),
        Column("start", "integer", "First base, from 1; 0 if unknown."),
        Column("end", "integer", "Last base; 0 if unknown."),
        Column("strand", "text", "+, -, or . for an unstranded gene; empty if unknown."),
        Column("masked", "boolean", "Holds another gene's exon that strand cannot tell apart."),
    ),
)

CODING_BOUNDS = (
    Column(
        "coding_start",
        "integer",
        "The leftmost base of its transcript's coding sequence, or 0 if that has none. The "
        "sequence runs from the first whole codon to the stop codon, if the annotation gives one.",
        optional=True,
    ),
    Column("coding_end", "integer", "The rightmost base, or 0.", optional=True),
)

EXONS = Table(
    "exons.parquet",
    "A row for each exon of each annotated transcript, if the cube was made with an annotation. "
    "The last two columns are there if that had CDS lines.",
    (
        *WINDOWS.columns[:2],
        Column("transcript_id", "text", "The transcript's id."),
        WINDOWS.columns[4],
        Column("start", "integer", "First base, from 1."),
        Column("end", "integer", "Last base."),
        Column("strand", "text", "The gene's."),
        *CODING_BOUNDS,
    ),
)

CONTIGS = Table(
    "contigs.parquet",
    "A row for each annotated contig that the alignments have, if isoshift counted them.",
    (
        Column("chrom", "text", "The contig as the annotation names it."),
        Column("length", "integer", "Its bases, by the alignments' headers."),
    ),
)

EVENT_FORMS = Table(
    "forms.parquet",
    "In a cube of rMATS events, a row a window: the exons of its form, from the left.",
    tuple(
        Column(f"exon{number}_{bound}", "integer", f"{meaning}, or 0 if there is no such exon.")
        for number in (1, 2, 3)
        for bound, meaning in (("start", "First base"), ("end", "Last base"))
    ),
)

JUNCTIONS = Table(
    "junctions",
    "The coordinates of this group: a row for each gene and splice junction.",
    (
        Column("gene_id", "text", "The gene that the junction belongs to."),
        Column("chrom", "text", "The gene's contig."),
        Column("strand", "text", "The gene's strand."),
        Column("start", "integer", "The intron's first base."),
        Column("end", "integer", "The intron's last base."),
        Column("annotated", "boolean", "A transcript of this gene has this intron."),
    ),
)

PARTS = Table(
    "parts",
    "The coordinates of this group: a row a part. A gene's parts tile it from left to right.",
    (
        Column("window", "integer", "The position of the gene's first window, from 0."),
        Column("start", "integer", "First base, from 1."),
        Column("end", "integer", "Last base."),
        Column("kind", "integer", "0 upstream, 1 exon, 2 intron or 3 downstream."),
        WINDOWS.columns[-1],
    ),
)
