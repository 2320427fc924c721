"""The table that counting writes beside the cube."""

from isoshift_schemas.tables import Column, Table

FATES = (
    Column("unmapped", "integer", "Records with no alignment."),
    Column("secondary", "integer", "Secondary and supplementary alignments, left out."),
    Column("multimapping", "integer", "Left out for an NH over 1, or a low MAPQ and no NH."),
    Column("low_mapq", "integer", "Left out by --min-mapq."),
    Column("duplicate", "integer", "Left out by --no-duplicates."),
    Column("other_contigs", "integer", "On a contig with no annotated gene."),
    Column("outside_genes", "integer", "In no window."),
    Column("wrong_strand", "integer", "Only in windows of genes on the other strand."),
    Column("counted", "integer", "Counted in at least one window."),
)

# Optional, as the tables of version 0.1.0 lack them.
GEOMETRY = (
    Column("paired_share", "real", "Share of those reads whose mate is mapped.", optional=True),
    Column("fragment_length", "real", "Median bases of a pair's fragment.", optional=True),
    Column("anchor", "real", "Bases the aligner needs on each side of a junction.", optional=True),
)

READ_FATES = Table(
    "read_fates.tsv",
    "Where each sample's reads went. Each record has the first fate that fits it.",
    (
        Column("sample", "text", "The sample's id."),
        Column("strandedness", "text", "unstranded, forward or reverse; inferred or declared."),
        Column("sense_share", "real", "Share of exonic reads whose first mate is in sense."),
        Column("read_length", "real", "Mean aligned bases of a read that passed the filters."),
        *GEOMETRY,
        Column("records", "integer", "Records in the sample's files: the sum of the fates."),
        *FATES,
    ),
)
