"""Methods paragraphs, written from what a run recorded."""

from typing import Any

from isoshift.report.wording import listed

MODEL_NAMES = {
    "logistic": "logistic regression",
    "elastic-net": "elastic net",
    "random-forest": "random forest",
    "xgboost": "XGBoost",
    "lightgbm": "LightGBM",
}
USAGE_LIBRARIES = ("python", "numpy", "scipy", "dask")
PAIRS_LIBRARIES = ("python", "numpy", "numba", "dask")


def usage_methods(record: dict[str, Any], cube: dict[str, Any]) -> str:
    """`cube` is what the plot index keeps of how the counts were made."""
    options, summary = record["options"], record["summary"]
    groups = listed([f"{name} (n = {size})" for name, size in summary["groups"].items()])
    needed = [*USAGE_LIBRARIES, *summary["models"], *(f"{m}-cpu" for m in summary["models"])]
    sentences = [
        f"Isoform usage was compared between {groups} with {_software(record, needed)}.",
        _counting(cube),
    ]
    if summary["test"] == "published":
        sentences.append(
            "Following the protocol of Zhang et al. (2022), classifiers "
            f"({_models(summary['models'])}) were fitted to each gene's window proportions in "
            "80% of the samples and scored on the rest, and their accuracy was set against that "
            "under permuted labels."
        )
    else:
        sentences += _default_protocol(options, summary)
    sentences.append(
        f"Genes were called at q < {options['fdr']:g} (random seed {options['seed']})."
    )
    return " ".join(sentences)


def _counting(cube: dict[str, Any]) -> str:
    if not cube["has_junctions"] or cube.get("windows_per_region") is None:
        return "Counts were taken from existing tables."
    return (
        f"Each gene's merged exons, introns and {cube['flank']:,}-base flanks were cut into "
        f"{cube['windows_per_region']} windows each, and reads were counted in every window and "
        "across every splice junction, annotated or not."
    )


def _default_protocol(options: dict[str, Any], summary: dict[str, Any]) -> list[str]:
    sentences, scanned = [], "scan" in summary["models"]
    if "design" in summary:
        learned = " and for library effects learned across genes" * summary["artefacts_removed"]
        sentences.append(
            "Events were found without the labels, and each sample's PSI was corrected for "
            f"effective length{learned}. The design was {summary['design']}."
        )
        least = f" for a change over {options['min_change']:g}" * (options["min_change"] > 0)
        sentences += [
            f"Events and windows were tested{least} by weighted least squares with moderated "
            "variances, and each gene's p-values were joined by the Cauchy combination."
        ] * scanned
    else:  # Results of version 0.1.
        adjusted = [*options["covariates"], *filter(None, [options["block"]])]
        adjusted += ["each library's 3' bias and background"] * summary["artefacts_removed"]
        sentences += [f"Shares were adjusted for {listed(adjusted)}."] * bool(adjusted)
        sentences += [f"Each gene was scanned by a {summary['test']} test."] * scanned
    if classifiers := [model for model in summary["models"] if model != "scan"]:
        screen = f" with a scan p-value under {options['screen']:g}" * (options["screen"] < 1)
        sentences.append(
            f"Classifiers ({_models(classifiers)}) were cross-validated in genes{screen}, and "
            f"their AUC was set against {options['permutations']} label permutations a gene, "
            "pooled over genes of similar depth."
        )
    if len(summary["models"]) > 1 and not (scanned and "design" in summary):
        sentences.append("The models' p-values were combined by Simes's test.")
    sentences.append("Q-values come from a weighted Benjamini-Hochberg procedure.")
    return sentences


def pairs_methods(record: dict[str, Any]) -> str:
    options, samples = record["options"], record["expression_samples"]
    frames = f" Reading frames of at least {options['min_orf']} codons were translated."
    expression = f" and of expression in {samples} sample{'s' * (samples > 1)}" if samples else ""
    return (
        f"Similar {record['input_kind']} were classified as isoforms or paralogs with "
        f"{_software(record, list(PAIRS_LIBRARIES))}."
        f"{frames if record['input_kind'] == 'transcripts' else ''} Each protein was aligned with "
        f"its closest neighbours, and a classifier turned features of the alignment{expression} "
        "into the probability that the two come from different genes. Pairs were called at a "
        f"probability of {options['confidence']:g} or more either way; those with a sequence "
        "similarity under 0.2 were left uncalled. Isoforms were then grouped into genes, and "
        "paralogous genes into families."
    )


def _models(models: list[str]) -> str:
    return listed([MODEL_NAMES.get(model, model) for model in models])


def _software(record: dict[str, Any], libraries: list[str]) -> str:
    versions = record["versions"]
    used = [f"{name} {versions[name]}" for name in libraries if name in versions]
    return f"isoshift {versions['isoshift']} ({', '.join(used)})"
