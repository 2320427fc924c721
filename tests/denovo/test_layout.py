"""A gene's contigs as one sequence."""

import numpy as np
import pytest

from isoshift.pairs.alphabets import BASE_LETTERS, BASE_NUMBERS, decode, encode
from isoshift.pairs.supertranscripts.gene import Link, align_gene
from tests.denovo.reads import with_substitutions
from tests.pairs.made_up import Maker, reverse_complement


def aligned(contigs, links=()):
    gene = align_gene([encode(own.encode(), BASE_NUMBERS) for own in contigs], links)
    return gene, decode(gene.bases, BASE_LETTERS).decode()


@pytest.mark.parametrize("seed", range(20))
def test_each_exon_is_laid_out_once_and_each_contig_can_be_read_back(seed):
    make = Maker(seed)
    exons = np.array([make.bases(size) for size in make.random.integers(40, 300, 9)])
    has = make.random.random((5, 9)) < 0.5
    has[:, ::2] = True
    isoforms = ["".join(exons[own]) for own in has]
    is_reversed = [False, *(make.random.random(4) < 0.5)]
    pairs = zip(isoforms, is_reversed, strict=True)
    gene, text = aligned([reverse_complement(own) if flip else own for own, flip in pairs])
    assert len(text) == len("".join(exons[has.any(axis=0)]))
    for number, isoform in enumerate(isoforms):
        assert (np.diff(columns := gene.columns[number]) > 0).all()
        # Chance matches can carry an exon's end over a mismatch.
        assert sum(text[at] != base for at, base in zip(columns, isoform, strict=True)) <= 1
        assert gene.is_reversed[number] == is_reversed[number]


def test_an_allele_shares_its_columns(make):
    first = make.bases(1000)
    allele = first[:30] + with_substitutions(first[30:-30], 0.03, make.random) + first[-30:]
    assert aligned([first, allele])[1] == first


@pytest.mark.parametrize("is_reversed", [False, True])
def test_fragments_order_the_pieces_and_an_untied_one_is_left_out(make, is_reversed):
    left, middle, right, stray = (make.bases(300) for _ in range(4))
    contigs = [middle, reverse_complement(left) if is_reversed else left, stray, right]
    gene, text = aligned(contigs, [Link(1, is_reversed, 0, True), Link(0, False, 3, True)])
    assert text == left + middle + right
    assert 2 not in gene.columns
