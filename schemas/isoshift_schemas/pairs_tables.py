"""The tables of Pairs."""

from isoshift_schemas.tables import Column, Table

FORMAT_VERSION = 1
TWILIGHT_SS = 0.2
CALLS = ("isoform", "paralog", "uncertain", "twilight")
PROTEINS_FILE = "compared_proteins.faa"
"""FASTA of every protein that pairs.parquet can name, under its id as given."""
RSEM_MAP_FILE = "gene_trans_map.tsv"
"""Gene and transcript, without a header, as RSEM and Trinity's scripts read them."""
REPRESENTATIVES_FILE = "representatives.fasta"
"""FASTA of one transcript for each gene, as given, under the header `GENE SEQUENCE_ID`."""
PROTEOME_FILE = "proteome.faa"
"""FASTA of those transcripts' proteins, under the same headers."""
JOINED_BY = {
    "duplicate": "The two are identical, or their proteins nearly so.",
    "protein": "Their proteins align as those of isoforms do.",
    "nucleotides": "They share a long stretch of nearly identical bases.",
    "allele": "They differ as much as the alleles of this assembly do.",
    "end_overlap": "One ends with the bases that the other starts with.",
    "read_pairs": "Sequenced fragments run from one into the other.",
    "shared_reads": "Many reads fit both equally well.",
    "relative": "They match different parts of one protein of the relative.",
}

PROTEIN_FEATURES = {
    "ss": "Sequence similarity: matches over the alignment's length.",
    "iccb": "One over the number of blocks of matching or of non-matching columns.",
    "mmf": "Match-mismatch fraction: columns less blocks, over columns.",
    "shorter_length": "Residues of the shorter protein.",
    "length_ratio": "The shorter protein's length over the longer's.",
    "overlap": "Share of the shorter protein that faces a residue.",
    "matches": "Identical columns.",
    "identity": "Matches over the columns without a gap.",
    "local_score": "BLOSUM62 score of the alignment's best stretch.",
    "window_identity": "Identity of the best 50 columns.",
    "longest_run": "Residues in the longest exact run.",
    "longest_run_share": "Share of the matches in that run.",
    "run_share": "Share of the matches in exact runs of 10 or more.",
    "long_run_share": "Share of the matches in exact runs of 20 or more.",
    "long_run_cover": "Share of the shorter protein in exact runs of 20 or more.",
    "mean_run": "Mean length of the exact run in which a match lies.",
    "patchiness": "That times the share of mismatches: about 2 if they are spread evenly.",
    "lone_rate": "Single mismatches between runs of 10 or more, for each residue in such runs.",
    "isolated_substitutions": "Single mismatches with 4 or more matches on each side.",
    "isolated_rate": "Those, for each residue in an exact run of 10 or more.",
    "core_matches": "Matches in the core: the best stretch when a difference costs 3 matches.",
    "core_mismatches": "Mismatches in the core.",
    "core_divergence": "Share of mismatches in the core.",
    "substitution_score": "Their mean BLOSUM62 score, shrunk to 0; errors score under evolution.",
    "diverged_score": "Best local score without the exact runs of 20 or more.",
    "diverged_share": "That, over the local score.",
    "diverged_identity": "Identity without those runs, shrunk to 0.",
    "outer_identity": "Identity outside the core, shrunk to 0.",
    "short_gaps": "Inner gaps of up to 5 columns.",
    "long_gaps": "Longer inner gaps.",
    "core_ends": "How many ends of the overlap the core reaches.",
}
CODON_FEATURES = {
    "synonymous_differences": "Codons that differ within runs of identical residues.",
    "synonymous_rate": "Their share of the codons in those runs.",
    "longest_codon_run": "The most identical codons in a row.",
}
TRANSCRIPT_FEATURES = {
    "shared_bases": "Bases in collinear exact runs of 18 or more.",
    "shared_base_cover": "Their share of the shorter transcript.",
    "longest_base_run": "Bases in the longest of those runs.",
    "base_divergence": "Point changes between those runs, for each shared base.",
    "shared_untranslated": "Shared bases outside the longer protein's reading frame.",
    "untranslated_divergence": "Point changes for each of those.",
    "unshared_ends": "Bases that both transcripts have beyond their outermost shared runs.",
    "opposite_strands": "1 if the shared bases run against each other's reading frames.",
}
EXPRESSION_FEATURES = {
    "eld": "Expression level difference: log2(1 + the difference of mean expression).",
    "expression_correlation": "Correlation of log expression, given 3 samples or more.",
}
FEATURES = PROTEIN_FEATURES | CODON_FEATURES | TRANSCRIPT_FEATURES | EXPRESSION_FEATURES

_PAIR = (
    Column("id_a", "text", "The sequence with the longer protein, named as in the input."),
    Column("id_b", "text", "The other sequence."),
    *(Column(name, "real", meaning) for name, meaning in FEATURES.items()),
)
_SEQUENCE = Column("sequence_id", "text", "The header's first word.")

PAIRS = Table(
    "pairs.parquet",
    "A row for each pair of similar proteins. Features are empty where the input lacks them.",
    (
        *_PAIR,
        Column("p_paralog", "real", "Probability of two genes; empty if `ss` is under 0.2."),
        Column("call", "text", "`isoform`, `paralog`, `uncertain` or `twilight`."),
    ),
)
CLUSTERS = Table(
    "clusters.tsv",
    "A row for every input sequence, in the input's order.",
    (
        _SEQUENCE,
        Column("gene", "text", "Shared by the isoforms of a gene; a digest of its representative."),
        Column("family", "text", "Shared by paralogous genes."),
        Column(
            "status",
            "text",
            "`paired` (has a row in pairs.parquet), `unpaired`, `duplicate` (set aside), "
            "`no_orf` or `empty`.",
        ),
        Column("representative", "text", "For a duplicate, the sequence that stands for it."),
        Column("protein_length", "integer", "Residues compared."),
        Column("strand", "text", "Strand of the reading frame, if transcripts were given."),
        Column("orf_start", "integer", "Its lowest base in the transcript as given."),
        Column("orf_end", "integer", "Its highest base, without the stop codon."),
        *(
            Column(name, kind, meaning, optional=True)  # type: ignore[arg-type]
            for name, kind, meaning in (
                ("represents_gene", "boolean", "Whether it is its gene's representative."),
                ("joined_to", "text", "The next sequence on the way to that representative."),
                ("joined_by", "text", f"What joins the two: `{'`, `'.join(JOINED_BY)}`."),
                ("chimeric", "boolean", "Whether it holds coding sequence of a second gene."),
                ("chimeric_with", "text", "A sequence of that gene, if there is one."),
                ("undecided_with", "text", "A sequence that may be its allele or a paralog."),
            )
        ),
    ),
)
GENE_COUNTS = Table(
    "gene_counts.tsv",
    "Each gene's fragments, if reads or counts were given, as DESeq2 and edgeR take them.",
    (
        Column("gene_id", "text", "The `gene` of clusters.tsv."),
        Column("{sample}", "integer", "The sum over the gene's transcripts, rounded."),
    ),
)
TX2GENE = Table(
    "tx2gene.tsv",
    "The gene map as tximport reads it, with a row for each transcript.",
    (
        Column("transcript_id", "text", "As in the input; of a protein, its transcript's id."),
        Column("gene_id", "text", "Its gene; with several proteins, that of the longest."),
    ),
)
LABELS = Table(
    "labels.tsv",
    "A row for every sequence given to `pairs label`.",
    (
        _SEQUENCE,
        Column("status", "text", "`labelled`, `no_protein`, `no_hit`, `weak_hit` or `ambiguous`."),
        Column("reference_id", "text", "The best hit."),
        Column("identity", "real", "Identity with it."),
        Column("gene", "text", "Its gene, if the sequence is labelled."),
        Column("family", "text", "The gene's family in the paralog list, or else the gene."),
    ),
)
LABELLED_PAIRS = Table(
    "labelled_pairs.parquet",
    "Pairs to train and evaluate on.",
    (
        *_PAIR,
        Column("is_paralog", "boolean", "Whether the two belong to different genes."),
        Column("gene_a", "text", "The first sequence's gene."),
        Column("gene_b", "text", "The second's."),
        Column("copy", "integer", "0 for the sequences as given; damaged copies count from 1."),
    ),
)
METRICS = Table(
    "metrics.tsv",
    "A row for each held-out part, then their mean. Paralogs are the positives.",
    (
        Column("held_out", "text", "The part."),
        Column("isoforms", "integer", "Pairs of one gene in it."),
        Column("paralogs", "integer", "Pairs of two genes in it."),
        Column("auc", "real", "Area under the ROC curve."),
        Column("accuracy", "real", "Share of right calls, at a probability of 0.5."),
        Column("balanced_error", "real", "Mean of the two classes' error rates."),
        Column("ppv", "real", "Share of paralog calls that are right."),
        Column("npv", "real", "Share of isoform calls that are right."),
        Column("mcc", "real", "Matthews correlation coefficient."),
        Column("brier", "real", "Mean squared error of the probability."),
    ),
)
