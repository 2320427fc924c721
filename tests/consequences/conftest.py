from types import SimpleNamespace

import pytest

import isoshift
from tests.consequences import studies, translation


@pytest.fixture(scope="session")
def coding_study(tmp_path_factory):
    """Reads of three transcripts a gene. Of every third gene, only the first is annotated."""
    folder = tmp_path_factory.mktemp("coding")
    contig, made = studies.make_genes(36)
    transcripts = {own.name: own for own in made}
    annotated = {own.name: own for own in made if int(own.gene[1:]) % 3 or own.name[-1] == "0"}
    annotation, reference, out = folder / "genes.gtf", folder / "genome.fa", folder / "results"
    annotation.write_text(studies.annotation_text(annotated.values(), "gtf"))
    reference.write_text(f">chr1 soft-masked\n{contig[:50_000].lower()}\n{contig[50_000:]}\n")
    sheet = studies.write_alignments(folder, made, {"1": contig})
    # Every gene changes in the same direction, which would pass for an effect of the libraries.
    isoshift.run(sheet, annotation, out, reference=reference, remove_artefacts=False, workers=1)
    events = translation.annotated_events(transcripts)
    return SimpleNamespace(**locals())
