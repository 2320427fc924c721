"""What a run learned about its assembly, for provenance.json and the log."""

import logging
from typing import Any

import pandas as pd

from isoshift.pairs.joining.alleles import Peak
from isoshift.pairs.mapping.mapped import Mapped
from isoshift.pairs.orfs import Reading

log = logging.getLogger("isoshift")


def findings(
    clusters: pd.DataFrame, reading: Reading, peak: Peak | None, mapped: Mapped | None
) -> dict[str, Any]:
    divergence = round(peak.divergence, 4) if peak else None
    is_allelic = peak is not None and peak.is_allelic
    found = {
        "statuses": _counted(clusters.status),
        "joined_by": _counted(clusters.joined_by),
        "chimeric": int(clusters.chimeric.sum()),
        "undecided": int(clusters.undecided_with.count()),
        "strand": reading.strand,
        "better_genetic_code": reading.better_code,
        "allele_divergence": divergence if is_allelic else None,
        "duplication_divergence": None if is_allelic else divergence,
    }
    if mapped:
        totals = zip(mapped.samples, mapped.fragments, mapped.counts.T, strict=True)
        found["fragments"] = {
            sample: {"sequenced": int(total), "mapped": round(counts.sum(dtype=float))}
            for sample, total, counts in totals
        }
    return found


def log_findings(record: dict[str, Any]) -> None:
    if strand := record["strand"]:
        log.info("The assembly is stranded: its genes lie on the %s strand", strand)
    if divergence := record["allele_divergence"]:
        log.info(
            "Alleles differ in %.1f%% of their bases, and are joined. A polyploid's homoeologs "
            "this close look the same; --allele-divergence 0 keeps them apart",
            100 * divergence,
        )
    if divergence := record["duplication_divergence"]:
        log.warning(
            "many genes have a copy %.1f%% away, as a polyploid's do, and these are kept apart; "
            "if they are alleles, give --allele-divergence %.3f",
            *(100 * divergence, divergence),
        )
    for title, name in (("Pairs", "calls"), ("Sequences", "statuses"), ("Joins", "joined_by")):
        if counts := record[name]:
            log.info("%s: %s", title, ", ".join(f"{n:,} {kind}" for kind, n in counts.items()))
    if count := record["chimeric"]:
        log.info("%s contigs look chimeric; each has the gene of its main ORF", f"{count:,}")
    if count := record["undecided"]:
        log.info("%s sequences may be alleles or young paralogs: see undecided_with", f"{count:,}")


def _counted(column: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in column.value_counts().items()}
