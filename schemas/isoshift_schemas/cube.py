"""The cube: a zarr 3 group, with tables and junctions in folders beside its arrays."""

from dataclasses import dataclass

from isoshift_schemas.tables import Column, Table

FORMAT_VERSION = 1

KINDS = ("upstream", "exon", "intron", "downstream", "feature")
STRANDS = ("+", "-", ".")
STRANDEDNESS = ("unstranded", "forward", "reverse")


@dataclass(frozen=True)
class Variable:
    """An array over (sample, window)."""

    name: str
    dtype: str
    missing: int | str
    """What other zarr readers show for a lost chunk. Never zero, which would pass for data."""
    meaning: str


COUNTS = Variable("counts", "int32", -1, "Reads that overlap the window.")
PROPORTION = Variable(
    "proportion",
    "float32",
    "NaN",
    "Count / sum of the gene's counts / window length (1 if unknown); NaN if that sum is 0.",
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

JUNCTIONS = Table(
    "junctions",
    "A row a gene and splice junction, stored with sparse (sample, junction) read counts.",
    (
        Column("gene_id", "text", "The gene that the junction belongs to."),
        Column("start", "integer", "The intron's first base."),
        Column("end", "integer", "The intron's last base."),
        Column("annotated", "boolean", "A transcript of this gene has this intron."),
    ),
)
