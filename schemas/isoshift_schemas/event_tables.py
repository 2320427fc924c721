"""Named events, and what a results folder keeps so that its genes can be drawn."""

from dataclasses import replace
from enum import StrEnum

from isoshift_schemas.counting_tables import READ_FATES
from isoshift_schemas.tables import Column, Table
from isoshift_schemas.usage_tables import GENE_ID

FORMAT_VERSION = 1
TRACKS_FOLDER = "tracks"
FORMS_FILE = "events.fasta"
MULTIQC_FILE = "isoshift_mqc.json"
PLOT_FOLDER = "plot_data"
PLOT_INDEX = f"{PLOT_FOLDER}/index.json"


class EventKind(StrEnum):
    CASSETTE_EXON = "cassette_exon"
    EXCLUSIVE_EXONS = "mutually_exclusive_exons"
    INTRON_RETENTION = "intron_retention"
    ALT_DONOR = "alt_donor"
    ALT_ACCEPTOR = "alt_acceptor"
    ALT_FIRST_EXON = "alt_first_exon"
    ALT_LAST_EXON = "alt_last_exon"
    UTR_LENGTH = "utr_length"
    ISOFORM_SWITCH = "isoform_switch"
    OTHER = "other"


class Tie(StrEnum):
    SPLICED_READS = "spliced_reads"
    ANNOTATION = "annotation"
    ADJACENT = "adjacent"
    NONE = "none"


class Region(StrEnum):
    FIVE_PRIME_UTR = "five_prime_utr"
    START_CODON = "start_codon"
    CODING = "coding"
    STOP_CODON = "stop_codon"
    THREE_PRIME_UTR = "three_prime_utr"
    NONCODING = "noncoding"


class Frame(StrEnum):
    KEPT = "kept"
    SHIFTED = "shifted"


class Forms(StrEnum):
    """Which of an event's forms. Inclusion is the one whose share PSI is."""

    NEITHER = "neither"
    INCLUSION = "inclusion"
    EXCLUSION = "exclusion"
    BOTH = "both"


EVENT_ID = Column("event_id", "text", "From its kind and coordinates, so the same in every study.")
AGAINST = Column(
    "against", "text", "In an imported table, the row of the other form.", optional=True
)
DESCRIPTION = (
    GENE_ID,
    Column("gene_name", "text", "Its name, or its id if it has none."),
    Column("event", "text", ", ".join(f"`{kind}`" for kind in EventKind) + "."),
    Column("chrom", "text", "Empty when the table had no coordinates."),
    Column("start", "integer", "First base of the stretch that only some transcripts have."),
    Column("end", "integer", "Its last base."),
    Column("strand", "text", "The gene's."),
    Column(
        "exact",
        "text",
        "Which bounds are splice sites, and so exact: `both`, `start`, `end` or `neither`.",
    ),
    Column("novel", "boolean", "The annotation lacks one of the two forms. Empty if unknown."),
    Column(
        "tie",
        "text",
        "What ties the stretch to the gene: `spliced_reads`, `annotation` (it is in an exon), "
        "`adjacent` (its coverage runs on from an exon) or `none`.",
    ),
)
# Optional, as the tables of version 0.1.0 lack them.
CONSEQUENCES = tuple(
    Column(name, "text", meaning, optional=True)
    for name, meaning in {
        "region": "Where the forms differ: "
        + ", ".join(f"`{region}`" for region in Region)
        + ". Empty if the annotation has no coding sequence.",
        "frame": "`kept` or `shifted`. Empty unless `region` is `coding` and both forms are known "
        "to the base.",
        "premature_stop": "With `--reference`, in coding sequence: the form whose translation "
        "stops early. `inclusion`, `exclusion`, `both` or `neither`.",
        "nmd": "With `--reference`: the form that nonsense-mediated decay would remove, likewise.",
        "inclusion_motifs": "With `--reference`: the ends of that form's introns, as `GT-AG,...`.",
        "exclusion_motifs": "The same for the other form.",
        "upstream_exon": "The exon on its 5' side, as `start-end`.",
        "downstream_exon": "The exon on its 3' side.",
        "template_transcript": "The coding transcript in which the two forms were compared.",
        "inclusion_transcripts": "The annotated transcripts that have the stretch, with commas.",
        "exclusion_transcripts": "Those that have the other form.",
    }.items()
)

EVENTS = Table(
    "events.tsv",
    "What changed in each called gene. Genes are ordered as in genes.tsv, and a gene's "
    "headline comes first.",
    (
        *DESCRIPTION,
        Column(
            "interpretation",
            "text",
            "`isoform`, or `possible_separate_transcript` where nothing ties it to the gene.",
        ),
        Column(
            "usage_{group}",
            "real",
            "The group's PSI, adjusted for the design and for library effects.",
        ),
        Column(
            "measure",
            "text",
            "What usage is. `junctions`: the share of transcripts that have the stretch, against "
            "reads that splice it out. `coverage`: the same from coverage alone. `counts`: a share "
            "of the gene's counts.",
        ),
        Column("direction", "text", "The two groups that differ most clearly: `YRI > EUR`."),
        Column("difference", "real", "Usage in the first of them less that in the second."),
        Column("difference_low", "real", "Lower end of its 95% confidence interval."),
        Column("difference_high", "real", "Upper end."),
        Column("inclusion_reads", "integer", "Spliced reads into or out of it, in all samples."),
        Column("exclusion_reads", "integer", "Spliced reads of the other form."),
        Column("window_counts", "integer", "The sum of its windows' counts in all samples."),
        Column("windows", "text", "The first and last of those windows, as `first..last`."),
        Column("junctions", "text", "The introns of those spliced reads, as `start-end,...`."),
        Column("q_value", "real", "The gene's."),
        replace(EVENT_ID, optional=True),
        Column("event_q_value", "real", "Its own, as in catalogue.tsv.", optional=True),
        AGAINST,
        *CONSEQUENCES,
    ),
)

CATALOGUE = Table(
    "catalogue.tsv",
    "Every measurable event of every tested gene, called or not, in the genome's order of genes.",
    (
        EVENT_ID,
        *DESCRIPTION,
        Column("psi_{group}", "real", "The group's PSI, adjusted as in events.tsv."),
        Column("comparison", "text", "The two groups that differ most clearly, as `B - A`."),
        Column("delta_psi", "real", "PSI in the second group, B, less that in the first, A."),
        Column("delta_psi_low", "real", "Lower end of its 95% confidence interval."),
        Column("delta_psi_high", "real", "Upper end."),
        Column("fragments", "real", "Those that show either form, in an average sample."),
        Column("p_value", "real", "Of this event alone."),
        Column("q_value", "real", "Holds within the called genes; never below its gene's."),
        *(
            replace(column, optional=True)
            for column in EVENTS.columns
            if column.name in ("measure", "direction", "windows", "against")
        ),
        *CONSEQUENCES,
    ),
)

PSI, INCLUSION, EXCLUSION = (
    Table(
        name,
        "A row for each event of catalogue.tsv.",
        (EVENT_ID, Column("{sample}", "real", meaning)),
    )
    for name, meaning in {
        "psi.parquet": "Its PSI, corrected for its library. Empty under 5 fragments.",
        "inclusion.parquet": "Its independent fragments that show the stretch.",
        "exclusion.parquet": "Those of the other form, or of a `coverage` event's reference.",
    }.items()
)

PLOT_GENES = Table(
    f"{PLOT_FOLDER}/genes.parquet",
    "A row for each gene that has an effect size.",
    (
        GENE_ID,
        Column("archive", "text", "The file with its coverage and its top window's values."),
        Column("place", "integer", "Its place among that file's genes, from 0."),
    ),
)

PLOT_EXONS = Table(
    f"{PLOT_FOLDER}/exons.parquet",
    "The annotated exons of those genes. Empty for a cube made without an annotation.",
    (
        GENE_ID,
        Column("transcript_id", "text", "The transcript's id."),
        Column("start", "integer", "First base."),
        Column("end", "integer", "Last base."),
        Column("coding_start", "integer", "The transcript's leftmost coding base.", optional=True),
        Column("coding_end", "integer", "Its rightmost. Both are 0 without one.", optional=True),
    ),
)

PLOT_TRANSCRIPTS = Table(
    f"{PLOT_FOLDER}/transcripts.parquet",
    "Every gene's annotated or counted transcripts, by which it can be looked up.",
    (GENE_ID, Column("transcript_id", "text", "The transcript's id.")),
)

PLOT_SAMPLES = Table(
    f"{PLOT_FOLDER}/samples.parquet",
    "A row for each tested sample, with its read fates if isoshift counted them.",
    (
        READ_FATES.columns[0],
        Column("group", "text", "Its group, after merging."),
        Column("pc{number}", "real", "A principal component of usage in the deepest genes."),
        Column("block", "integer", "The number of its block, if there are any.", optional=True),
        Column("trait", "real", "Its value of the tested trait, if there is one.", optional=True),
        Column("sheet_{column}", "text", "Its cell in a column of the design.", optional=True),
        *(replace(column, optional=True) for column in READ_FATES.columns[1:]),
    ),
)
