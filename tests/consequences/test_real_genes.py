"""Every annotated event of three real genomes, against a translation of their transcripts."""

from types import SimpleNamespace

import pytest
from upath import UPath

import isoshift
from isoshift.inputs.annotation import read_annotation
from tests.cluster.processes import thorough
from tests.consequences import studies, translation, verdicts

EVENTS = {"fly": 168, "worm": 53, "fly_complex": 156}


@pytest.fixture(scope="module", params=EVENTS)
def species(request, real_data):
    folder = real_data / "genomes" / request.param
    annotation, reference = next(folder.glob("genes.*")), folder / "genome.fa.gz"
    genome, exons = translation.read_genome(reference), read_annotation(UPath(annotation))
    genes = dict(zip(exons["transcript_id"], exons["gene_id"], strict=True))
    transcripts = translation.read_transcripts(annotation, genome, genes)
    events = translation.annotated_events(transcripts)
    assert len(events) == EVENTS[request.param]
    return SimpleNamespace(**locals())


def checked(pairs, species):
    counts, faults = verdicts.compare(pairs, species.transcripts)
    print(dict(sorted(counts.items())))
    assert not faults
    assert all(
        counts[own] for own in ("frame: kept", "frame: shifted", "stop: True", "decay: True")
    )
    return counts["events"]


def test_every_event_from_its_junctions(species):
    pairs = verdicts.from_junctions(species.events, species.exons, species.genome)
    assert checked(pairs, species) == len(species.events)


def test_every_event_that_an_rmats_table_can_hold(species, tmp_path):
    events = species.events
    pairs = verdicts.from_rmats(tmp_path, events, species.annotation, reference=species.reference)
    assert checked(pairs, species) == sum(len(own.inclusion) <= 3 for own in events)


@thorough
def test_the_events_that_are_found_in_reads(species, tmp_path):
    sheet = studies.write_alignments(tmp_path, species.transcripts.values(), species.genome)
    out = tmp_path / "out"
    isoshift.run(sheet, species.annotation, out, reference=species.reference, workers=1)
    assert checked(verdicts.found_in(out, species.events), species) > len(species.events) / 2
