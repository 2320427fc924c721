"""Reads against contigs: counts, bridges and resuming."""

import numpy as np
import pandas as pd
import pytest

from isoshift import IsoshiftError
from isoshift.inputs.read_sheet import read_libraries
from isoshift.pairs.mapping import minimap2, tasks
from isoshift.pairs.mapping.mapped import map_reads
from tests.denovo.reads import FRAGMENT, fragments_of, needs_minimap2, steps_in, write_samples
from tests.pairs.made_up import reverse_complement

pytestmark = needs_minimap2


def mapped_to(contigs, fragments, folder, is_paired=True):
    libraries = read_libraries(write_samples(folder, fragments, is_paired))
    return map_reads(steps_in(folder), libraries, [[own.encode() for own in contigs]])


@pytest.mark.parametrize("is_paired", [True, False])
def test_shared_fragments_are_divided_as_the_isoforms_gave_them(make, tmp_path, is_paired):
    whole, other = make.bases(1500), make.bases(800)
    sources = whole, whole[:500] + whole[900:], reverse_complement(other), make.bases(800)
    planted = {"a": [1500, 500, 200, 50], "b": [300, 1200, 100, 0]}
    fragments = {
        sample: [
            f for own in zip(sources, counts, strict=True) for f in fragments_of(*own, make.random)
        ]
        for sample, counts in planted.items()
    }
    mapped = mapped_to([*sources[:2], "", other], fragments, tmp_path, is_paired)
    assert mapped.fragments.tolist() == [2250, 1600]
    assert mapped.counts.sum(axis=0) == pytest.approx([2200, 1600])
    assert mapped.counts[:2] == pytest.approx(np.array([[1500, 300], [500, 1200]]), abs=200)
    assert mapped.counts[2:].tolist() == [[0, 0], [200, 100]]
    assert mapped.orientations[3] == pytest.approx([-200, -100])
    assert mapped.fragment_lengths[1, FRAGMENT] == pytest.approx(1600 * is_paired, rel=0.05)


def test_fragments_between_two_contigs_point_at_their_facing_ends(make, tmp_path):
    whole = make.bases(1200)
    contigs = [whole[:590], reverse_complement(whole[610:])]
    fragments = [whole[start : start + FRAGMENT] for start in (100, 470, 480, 490, 800)]
    rows = pd.concat(mapped_to(contigs, {"a": fragments}, tmp_path).bridges())
    assert rows.fragment.tolist() == [1, 1, 2, 2, 3, 3]
    assert (rows.part == rows.contig).all()
    assert not rows.reverse.any()
    assert rows.start[rows.contig == 0].tolist() == [470, 480, 490]


def test_an_interrupted_run_maps_only_what_is_left(make, tmp_path, monkeypatch):
    contig, align, calls = make.bases(900), minimap2.align, []

    def failing_once(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return align(*arguments)

    monkeypatch.setattr(tasks, "FRAGMENTS_A_BATCH", 30)
    monkeypatch.setattr(minimap2, "align", failing_once)
    fragments = {"a": fragments_of(contig, 100, make.random)}
    with pytest.raises(KeyboardInterrupt):
        mapped_to([contig], fragments, tmp_path)
    assert mapped_to([contig], fragments, tmp_path).counts.tolist() == [[100]]
    assert len(calls) == 4 + 1


def test_a_sample_of_another_species_is_named(make, tmp_path):
    contig = make.bases(900)
    fragments = {"a": [contig[:FRAGMENT]], "b": [make.bases(FRAGMENT)]}
    with pytest.raises(IsoshiftError, match="sample 'b': no read maps"):
        mapped_to([contig], fragments, tmp_path)
