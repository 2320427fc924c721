"""The methods paragraph, written from what a run recorded."""

from typing import Any

import pandas as pd

from isoshift.report.wording import counted, listed
from isoshift.usage.eligibility import MIN_READS
from isoshift.usage.fdr import MIN_GENES
from isoshift_schemas.usage_tables import Status

MODEL_NAMES = {
    "logistic": "logistic regression",
    "elastic-net": "elastic net",
    "random-forest": "random forest",
    "xgboost": "XGBoost",
    "lightgbm": "LightGBM",
}
ASSEMBLERS = {"rnaspades": "rnaSPAdes", "trinity": "Trinity"}
IMPORTED = {
    "windows": "Counts of windows along each gene",
    "parts": "Exon counts",
    "junctions": "Splice junction counts",
    "events": "The inclusion and skipping counts of events",
    "transcripts": "Transcript counts",
}
LIBRARY_TYPES = {"forward": "forward-stranded", "reverse": "reverse-stranded"}
USAGE_LIBRARIES = ("python", "numpy", "scipy", "dask")
REFERENCES = {
    "Benjamini and Bogomolov, 2014": "Selective inference on multiple families of hypotheses. "
    "J R Stat Soc B 76:297-318.",
    "Benjamini and Hochberg, 1995": "Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. J R Stat Soc B 57:289-300.",
    "Davidson et al., 2017": "SuperTranscripts: a data driven reference for analysis and "
    "visualisation of transcriptomes. Genome Biol 18:148.",
    "Liu and Xie, 2020": "Cauchy combination test: a powerful test with analytic p-value "
    "calculation under arbitrary dependency structures. J Am Stat Assoc 115:393-402.",
    "McCarthy and Smyth, 2009": "Testing significance relative to a fold-change threshold is a "
    "TREAT. Bioinformatics 25:765-771.",
    "Smyth, 2004": "Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Stat Appl Genet Mol Biol 3:3.",
    "Storey, 2002": "A direct approach to false discovery rates. J R Stat Soc B 64:479-498.",
    "Zhang et al., 2022": "Using machine learning to detect the differential usage of novel gene "
    "isoforms. BMC Bioinformatics 23:45.",
}


def usage_methods(
    record: dict[str, Any], cube: dict[str, Any], samples: pd.DataFrame, genes: pd.DataFrame
) -> str:
    """`cube` is what the plot index keeps of how the counts were made."""
    options, summary = record["options"], record["summary"]
    needed = [*USAGE_LIBRARIES, *summary["models"], *(f"{m}-cpu" for m in summary["models"])]
    sentences = [
        f"{_comparison(summary)} with {software(record, needed)}.",
        *_assembly(options),
        *_counting(cube, options, samples),
    ]
    tested = summary["statuses"].get(Status.TESTED, 0)
    if not tested:
        return " ".join([*sentences, "There were no replicates, so nothing was tested."])
    if options.get("genes"):
        sentences.append("Only a chosen list of genes was considered.")
    if summary["test"] == "published":
        sentences += _published_protocol(options, summary, tested)
    else:
        sentences += _default_protocol(record, cube, samples, tested)
        sentences.append(_adjustment(genes, is_current="design" in summary))
    sentences.append(
        f"Genes were called at q < {options['fdr']:g} (random seed {options['seed']})."
    )
    if options.get("reference") and "design" in summary:
        sentences.append(
            "Splice-site motifs, premature stop codons and nonsense-mediated decay were predicted "
            f"from the sequence in {options['reference'].rpartition('/')[2]}."
        )
    return " ".join(sentences)


def references(methods: str) -> list[str]:
    return [f"{name}. {work}" for name, work in REFERENCES.items() if name in methods]


def _comparison(summary: dict[str, Any]) -> str:
    sizes = summary["groups"]
    groups = listed([f"{name} (n = {size:,})" for name, size in sizes.items()])
    if (kind := summary.get("kind", "groups")) == "groups":
        return f"Isoform usage was compared between {groups}"
    if kind == "interaction":
        return f"Isoform usage in {groups} was tested for the interaction {summary['term']}"
    samples = counted(sum(sizes.values()), "sample")
    return f"Isoform usage in {samples} was tested against {summary['term']}"


def _assembly(options: dict[str, Any]) -> list[str]:
    if "pairs_folder" not in options:
        return []
    assembler = ASSEMBLERS.get(options["assembler"])
    return [
        *[f"Reads were trimmed with fastp and assembled with {assembler}."] * bool(assembler),
        "Reads were mapped to the contigs with minimap2, and the contigs were grouped into genes "
        "by isoshift Pairs. Each gene's contigs were laid out as one superTranscript "
        "(Davidson et al., 2017), which stood in for the genome.",
    ]


def _counting(cube: dict[str, Any], options: dict[str, Any], samples: pd.DataFrame) -> list[str]:
    annotation = None if "pairs_folder" in options else cube.get("annotation")
    if cube.get("made_by") == "simulate":
        return ["The counts were simulated."]
    if "records" not in samples:
        rows = IMPORTED.get(cube.get("rows_are", ""), "Counts")
        genes = f", with the genes of {annotation}" * bool(annotation)
        return [f"{rows} were imported from existing tables{genes}."]
    counting = cube.get("counting", options | cube)  # Version 0.1 kept less.
    if not counting.get("windows_per_region"):
        return ["Reads were counted in windows along each gene."]
    flanks = [f"{counting['flank']:,}-base flanks"] * bool(counting["flank"])
    junctions = " and across every splice junction, annotated or not" * cube["has_junctions"]
    skipped = ", including those that a spliced read skips," * counting.get("whole_span", False)
    types = [
        f"{LIBRARY_TYPES.get(name, name)} ({counted(count, 'sample')})"
        for name, count in samples["strandedness"].value_counts().items()
    ]
    return [
        f"The {listed(['merged exons', 'introns', *flanks])} of each gene"
        f"{f' in {annotation}' * bool(annotation)} were cut into "
        f"{counted(counting['windows_per_region'], 'window')} each, and reads were counted in "
        f"every window{skipped}{junctions}.".replace(",.", "."),
        f"Libraries were counted as {listed(types)}.",
        *([_filters(counting)] if "multimappers" in counting else []),
    ]


def _filters(counting: dict[str, Any]) -> str:
    is_kept = {
        "multimapping reads": counting["multimappers"],
        "secondary alignments": counting["secondary"],
        "reads marked as duplicates": counting["duplicates"],
    }
    if counting["min_mapq"]:
        is_kept[f"reads with a MAPQ under {counting['min_mapq']}"] = False
    clauses = [
        f"{listed(names)} were {fate}"
        for fate, wanted in (("left out", False), ("kept", True))
        if (names := [name for name, own in is_kept.items() if own == wanted])
    ]
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def _published_protocol(options: dict[str, Any], summary: dict[str, Any], tested: int) -> list[str]:
    return [
        f"Following the published protocol (Zhang et al., 2022), classifiers "
        f"({_models(summary['models'])}) were fitted to the window proportions of each of "
        f"{counted(tested, 'gene')} in 80% of the samples and scored on the rest, and their "
        f"accuracy was set against that under {counted(options['permutations'], 'permutation')} "
        "of the labels a gene.",
        *_combination(summary["models"]),
        "P-values were adjusted for the false discovery rate (Benjamini and Hochberg, 1995).",
    ]


def _default_protocol(
    record: dict[str, Any], cube: dict[str, Any], samples: pd.DataFrame, tested: int
) -> list[str]:
    options, summary = record["options"], record["summary"]
    is_scanned = "scan" in summary["models"]
    classifiers = [model for model in summary["models"] if model != "scan"]
    if "design" not in summary:  # Results of version 0.1.
        adjusted = [*options["covariates"], *filter(None, [options["block"]])]
        adjusted += ["each library's 3' bias and background"] * summary["artefacts_removed"]
        return [
            *[f"Shares were adjusted for {listed(adjusted)}."] * bool(adjusted),
            *[f"Each gene was scanned by a {summary['test']} test."] * is_scanned,
            *_classifiers(classifiers, options, ""),
            *_combination(summary["models"]),
        ]
    corrections = ["each library's effective lengths"] * ("read_length" in samples)
    corrections += ["library effects learned across genes"] * summary["artefacts_removed"]
    sentences = [
        f"A gene was tested if, in at least two groups, it had {MIN_READS} counts in a tenth of "
        f"the samples and in at least two; {counted(tested, 'gene')} passed.",
        "Events were found without the sample labels"
        + f", and their PSI was corrected for {listed(corrections)}" * bool(corrections)
        + f". The design was {summary['design']}.",
    ]
    if not is_scanned:
        return [*sentences, *_classifiers(classifiers, options, ""), *_combination(classifiers)]
    rows = "windows" if cube["rows_are"] == "windows" else "the table's rows"
    least = f" for a change over {options['min_change']:g} (McCarthy and Smyth, 2009)"
    return [
        *sentences,
        f"Events and {rows} were tested{least * (options['min_change'] > 0)} by weighted least "
        "squares with moderated variances (Smyth, 2004), and each gene's p-values were joined by "
        "the Cauchy combination (Liu and Xie, 2020).",
        *_classifiers(classifiers, options, "; they did not enter the q-values"),
    ]


def _classifiers(models: list[str], options: dict[str, Any], role: str) -> list[str]:
    screen = f" in genes with a screening p-value under {options['screen']:g}"
    return [
        f"Classifiers ({_models(models)}) were cross-validated{screen * (options['screen'] < 1)}, "
        f"and their AUC was set against {counted(options['permutations'], 'permutation')} of the "
        f"labels a gene, pooled over genes of similar depth{role}."
    ] * bool(models)


def _combination(models: list[str]) -> list[str]:
    return ["The models' p-values were combined by Simes's test."] * (len(models) > 1)


def _adjustment(genes: pd.DataFrame, is_current: bool) -> str:
    weights = genes["weight"].dropna()
    extras = ["prior weights for the genes"] * bool((weights != 1).any())
    if is_current and len(weights) >= MIN_GENES:
        extras.append("an estimate of the share of unchanged genes (Storey, 2002)")
    events = " Events were then adjusted within each gene (Benjamini and Bogomolov, 2014)."
    return (
        "Genes' p-values were adjusted for the false discovery rate (Benjamini and Hochberg, 1995)"
        f"{f', with {listed(extras)}' * bool(extras)}.{events * is_current}"
    )


def _models(models: list[str]) -> str:
    return listed([MODEL_NAMES.get(model, model) for model in models])


def software(record: dict[str, Any], libraries: list[str]) -> str:
    versions = record["versions"]
    used = [f"{name} {versions[name]}" for name in libraries if name in versions]
    return f"isoshift {versions['isoshift']} ({', '.join(used)})"
