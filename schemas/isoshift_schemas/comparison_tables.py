"""The tables of importance by position, and those of `compare`, `enrich` and `sweep`."""

from isoshift_schemas.tables import Column, Table
from isoshift_schemas.usage_tables import GENE_ID, MODEL

FORMAT_VERSION = 1

GENE_NAME = Column("gene_name", "text", "Its name, or its id if none is known.")
METHOD = Column("method", "text", "The name of a result, comparator or gene list.")
Q_VALUE = Column("q_value", "real", "The p-value after Benjamini-Hochberg.")

IMPORTANCE_BY_POSITION = Table(
    "importance_by_position.tsv",
    "Where in the called genes with several exons each model finds the difference.",
    (
        MODEL,
        Column("end", "text", "The end that regions are counted from: `5'` or `3'`."),
        Column("position", "integer", "The row's place, from 5' to 3', within its model and end."),
        Column("kind", "text", "`upstream`, `exon`, `intron` or `downstream`."),
        Column("number", "integer", "Which exon or intron from that end, 1 to 8; 0 for a flank."),
        Column("window", "integer", "Which window of the region, from 5' to 3'."),
        Column("genes", "integer", "Genes with an importance for this window."),
        Column("mean_decile", "real", "Of importance within a gene: 10 is highest, 5.5 is chance."),
        Column("standard_error", "real", "Of that mean."),
    ),
)

IMPORTANCE_TESTS = Table(
    "importance_tests.tsv",
    "What goes with a window's decile of importance, in the called genes.",
    (
        MODEL,
        Column("test", "text", "`splice_site`, `exon_length` or `intron_length`."),
        Column("windows", "integer", "Windows in the test."),
        Column(
            "estimate",
            "real",
            "For `splice_site`, the mean decile of windows that hold a known one less that of the "
            "others. For a length, Pearson's correlation with the decile.",
        ),
        Column("p_value", "real", "Two-sided: Welch's t-test, or that of the correlation."),
    ),
)

CALLS = Table(
    "calls.tsv",
    "A row for each gene that any method tested or listed.",
    (
        GENE_ID,
        GENE_NAME,
        Column("in_background", "boolean", "Every method is known to have tested it."),
        Column("isoforms", "integer", "Its annotated transcripts, if known."),
        Column("called_{method}", "boolean", "Whether the method calls it."),
    ),
)

METHODS = Table(
    "methods.tsv",
    "A row for each method that was compared.",
    (
        METHOD,
        Column("tested", "integer", "Genes that it tested. Empty for a plain list."),
        Column("called", "integer", "Genes that it calls."),
        Column("called_in_background", "integer", "Those of them that every method tested."),
        Column("one_isoform_share", "real", "The share of all its calls with one isoform."),
    ),
)

OVERLAPS = Table(
    "overlaps.tsv",
    "A row for each combination of methods, on the genes that all tested.",
    (
        Column("methods", "text", "Their names, joined by ` & `."),
        Column("degree", "integer", "How many they are."),
        Column("shared", "integer", "Genes that all of them call."),
        Column("exclusive", "integer", "Those of them that no other method calls."),
        Column("background", "integer", "Genes that could have been called."),
        Column("expected", "real", "Shared genes, were the calls independent."),
        Column("fold_enrichment", "real", "Shared over expected."),
        Column("p_value", "real", "The exact chance of sharing at least as many."),
        Column("log10_p_value", "real", "Its logarithm, which holds where it underflows to 0."),
    ),
)

TOP_WINDOWS = Table(
    "top_windows.tsv",
    "Whether a model's top windows are exonic, among calls that another method shares or not.",
    (
        METHOD,
        Column("other", "text", "The method that it is set against."),
        Column("shared", "integer", "Calls of both."),
        Column("shared_exonic", "integer", "Those whose top window is in an exon."),
        Column("unshared", "integer", "Calls that the other method lacks."),
        Column("unshared_exonic", "integer", "Those whose top window is in an exon."),
        Column("p_value", "real", "Fisher's exact test, two-sided."),
    ),
)

TRANSCRIPT_RATIOS = Table(
    "transcript_ratios.tsv",
    "The Mann-Whitney test of each transcript's share of its gene.",
    (
        Column("transcript_id", "text", "As the table spells it."),
        GENE_ID,
        Column("ratio_{group}", "real", "The group's mean share."),
        Column("p_value", "real", "Two-sided. Empty if the share is the same in all samples."),
        Q_VALUE,
    ),
)

EDGER_GENES = Table(
    "edger.tsv",
    "edgeR's test of exon usage: a row for each gene with two or more expressed exons.",
    (
        GENE_ID,
        Column("exons", "integer", "Exons that passed the expression filter."),
        Column("p_value", "real", "Of the F-test; with --dispersion, the likelihood ratio test."),
        Q_VALUE,
        Column("simes_p_value", "real", "The exons' p-values, combined by Simes' method."),
        Column("simes_q_value", "real", "The same after Benjamini-Hochberg."),
    ),
)

ENRICHMENT = Table(
    "enrichment.tsv",
    "A row for each method and gene set, each method's most significant first.",
    (
        METHOD,
        Column("collection", "text", "The GMT file's name."),
        Column("gene_set", "text", "The set's name."),
        Column("size", "integer", "Its genes in the background."),
        Column("called", "integer", "Those that the method calls."),
        Column("expected", "real", "What chance would give."),
        Column("fold_enrichment", "real", "Called over expected."),
        Column("p_value", "real", "Hypergeometric, one-sided."),
        Column("q_value", "real", "Benjamini-Hochberg within the method and collection."),
        Column("genes", "text", "The called genes' names, for sets with a p-value under 0.05."),
    ),
)

CORRELATIONS = Table(
    "enrichment_correlations.tsv",
    "How alike two methods' enrichments are.",
    (
        METHOD,
        Column("other", "text", "The method that it is set against."),
        Column("gene_sets", "integer", "Sets that were tested."),
        Column("correlation", "real", "Pearson's, of the sets' log p-values."),
    ),
)

SWEEP = Table(
    "sweep.tsv",
    "A row for each window layout and model.",
    (
        Column("windows_per_region", "integer", "Windows in each exon, intron and flank."),
        Column("flank", "integer", "Bases before and after each gene."),
        MODEL,
        Column("mean_windows", "real", "Windows in an average gene."),
        Column("windows_95th_percentile", "real", "One gene in twenty has more."),
        Column("tested", "integer", "Genes that were tested."),
        Column("called", "integer", "Genes with a q-value under --fdr."),
        Column("significant_in_training", "integer", "Genes with an accuracy p-value under 0.05."),
        Column("significant_in_test", "integer", "The same on the held-out samples."),
        Column("training_accuracy", "real", "The genes' mean, on the samples that were fitted."),
        Column("test_accuracy", "real", "The same on the held-out samples."),
        Column("gap", "real", "Training less test accuracy: how much the models overfit."),
        Column("results", "text", "The folder with this test's tables; the cube is beside it."),
    ),
)
