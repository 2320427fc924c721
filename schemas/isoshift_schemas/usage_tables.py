"""The tables that `isoshift test` and `isoshift simulate` write."""

from enum import StrEnum

from isoshift_schemas.tables import Column, Table

FORMAT_VERSION = 1


class Status(StrEnum):
    TESTED = "tested"
    LOW_COUNTS = "low_counts"
    ONE_GROUP = "expressed_in_one_group"
    MASKED = "masked"
    ONE_WINDOW = "one_window"
    NO_REPLICATES = "no_replicates"
    CONFOUNDED = "confounded"
    NOT_CHOSEN = "not_chosen"
    MIXED = "mixed_genes"


STATUS_MEANINGS = {
    Status.TESTED: "It has a p-value.",
    Status.LOW_COUNTS: "Too few samples have 10 counts in its exons.",
    Status.ONE_GROUP: "Only one group expresses it, so there is no usage to compare.",
    Status.MASKED: "Its exons lie on other genes' exons, or its reads splice into another gene.",
    Status.ONE_WINDOW: "Fewer than two of its windows have reads.",
    Status.NO_REPLICATES: "No replicates are left to measure variance, so it has an effect only.",
    Status.CONFOUNDED: "Among the samples that express it, blocks or covariates fix the group.",
    Status.NOT_CHOSEN: "`--genes` does not name it.",
    Status.MIXED: "`denovo` found two genes' reads in it, in shares that follow the groups.",
}

GENE_ID = Column("gene_id", "text", "The gene's id in the annotation or count table.")
MODEL = Column("model", "text", "The model's name.")
ACCURACY_P_VALUE = Column(
    "accuracy_p_value",
    "real",
    "Published protocol: the test of held-out accuracy against the larger group's share.",
    optional=True,
)
TOP_WINDOW = Column("top_window", "text", "The label of the window that differs most clearly.")

GENES = Table(
    "genes.tsv",
    "A row for every gene, the most significant first.",
    (
        GENE_ID,
        Column("gene_name", "text", "Its name, or its id if it has none."),
        Column("status", "text", "`tested`, or why not."),
        Column("p_value", "real", "The scan's; without it, from all the classifiers that ran."),
        Column("q_value", "real", "The lowest false discovery rate at which the gene is called."),
        TOP_WINDOW,
        Column(
            "effect_size",
            "real",
            "The change in PSI of the gene's headline, which is its first event: from 0 to 1.",
        ),
        Column("log2_fold_change", "real", "The headline's two PSI values as a ratio."),
        Column("direction", "text", "Where the headline's PSI is higher, as in `YRI > EUR`."),
        Column("mean_counts", "real", "The sum of its exon windows' counts in an average sample."),
        Column("test", "text", "How it was tested: `moderated` or `published`."),
        Column("weight", "real", "Its prior weight in the false discovery rate; the mean is 1."),
    ),
)

MODELS = Table(
    "models.tsv",
    "A row for each tested gene and model.",
    (
        GENE_ID,
        MODEL,
        Column("cv_auc", "real", "Out-of-fold ROC AUC. Empty for `scan` and for screened genes."),
        Column(
            "p_value",
            "real",
            "This model's own. 1 where the screen left the gene out. In the published protocol, "
            "the empirical p-value that its authors call an FDR.",
        ),
        Column("q_value", "real", "From this model's p-values alone."),
        TOP_WINDOW,
        Column("accuracy", "real", "Published protocol: on the held-out samples.", optional=True),
        ACCURACY_P_VALUE,
        Column("training_accuracy", "real", "The same on the fitted samples.", optional=True),
        Column("training_p_value", "real", "Its binomial test.", optional=True),
        Column("tuning", "text", "The setting that cross-validation chose.", optional=True),
    ),
)

WINDOWS = Table(
    "windows.parquet",
    "A row for each window and kept junction of the genes that have an effect size.",
    (
        GENE_ID,
        Column("feature_id", "text", "The window's label, or `junction_START_END`."),
        Column(
            "kind", "text", "`upstream`, `exon`, `intron`, `downstream`, `feature` or `junction`."
        ),
        Column("chrom", "text", "Empty when the table had no coordinates."),
        Column("start", "integer", "First base; of a junction, of its intron."),
        Column("end", "integer", "Last base."),
        Column("strand", "text", "The gene's."),
        Column("masked", "boolean", "It holds another gene's exon, and was not tested."),
        Column("mean_{group}", "real", "The group's mean count."),
        Column(
            "usage_{group}",
            "real",
            "Coverage over that of the gene's other exon windows, adjusted for the design and for "
            "library effects. For features that are not windows, their share of the gene's counts.",
        ),
        Column(
            "importance_{model}",
            "real",
            "For `scan`, -log10 of the feature's own p-value. For a classifier, its share of "
            "the coefficients or gain.",
            optional=True,
        ),
    ),
)

MEASURED_PROPERTIES = ("read_length", "fragment_length", "anchor", "paired_share", "sense_share")
LEARNED_PROPERTIES = (
    *("three_prime_bias", "intronic_background", "flanking_background"),
    *("three_prime_extension", "duplication"),
)

SAMPLES = Table(
    "sample_qc.tsv",
    "A row for each sample that was tested. Its library's properties are against the average one.",
    (
        Column("sample", "text", "Its id."),
        Column("group", "text", "Its group, after merging."),
        Column("exonic_counts", "integer", "The sum of its counts in exon windows."),
        Column("three_prime_bias", "real", "Log coverage gained a kilobase towards the 3' end."),
        Column("intronic_background", "real", "Log of intronic over exonic coverage."),
        Column("flanking_background", "real", "Log of flanking over exonic coverage."),
        Column("weight", "real", "Under 1 for a sample that is noisy in most genes."),
        Column("three_prime_extension", "real", "Log coverage of longer 3' ends.", optional=True),
        Column("duplication", "real", "Log of its variance from counting.", optional=True),
        Column("flags", "text", "What is wrong with it; empty if nothing is.", optional=True),
    ),
)

SHARED_CHANGES = Table(
    "shared_changes.tsv",
    "A row for each property of the libraries that follows the groups. It moves most genes alike, "
    "and may be technical.",
    (
        Column("property", "text", "A column of sample_qc.tsv or of read_fates.tsv."),
        Column("first", "text", "One of the two groups between which it differs most."),
        Column("second", "text", "The other."),
        Column("difference", "real", "The second less the first, in the property's own units."),
        Column("p_value", "real", "Of that difference, with the samples as replicates."),
    ),
)

NULLS = Table(
    "nulls.parquet",
    "P-values under permuted labels, to set beside the real ones.",
    (
        GENE_ID,
        MODEL,
        Column("p_value", "real", "Of one permuted labeling."),
        Column("permutation", "integer", "Published protocol: which one, from 1.", optional=True),
        ACCURACY_P_VALUE,
    ),
)

TRUTH = Table(
    "truth.tsv",
    "What a simulation planted: a row for every gene.",
    (
        GENE_ID,
        Column("changed", "boolean", "Whether its isoform usage differs between groups."),
        Column("depth", "real", "Its reads in a typical sample."),
        Column("log2_expression_change", "real", "Of the last group over the others."),
        Column("has_neighbour", "boolean", "Whether another gene lies in it or next to it."),
        Column("kind", "text", "How the shifting isoform was made.", optional=True),
        Column("event", "text", "Its right name or names in `events.tsv`.", optional=True),
        Column("chrom", "text", "Where the event lies.", optional=True),
        Column("start", "integer", "Its first base.", optional=True),
        Column("end", "integer", "Its last base.", optional=True),
        Column("share", "real", "The isoform's share in the other groups.", optional=True),
        Column("shift", "real", "What the raised group adds to that.", optional=True),
        Column("raised_group", "text", "The group that has more of it.", optional=True),
    ),
)
