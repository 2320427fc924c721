import pytest

from tests.splicing.planted import USUAL, A, B, C, D, E, Gene, analyse, shifting

STEADY = {USUAL: (0.7, 0.7), (A, B, D, E): (0.3, 0.3)}
BEYOND = ((17501, 18000), (18301, 18500), (19001, 20000))
NESTED = ((12901, 13300), (13601, 14000))
# A neighbour's annotated transcript, and one that the annotation lacks.
NEIGHBOURS = {
    "junction_in_flank": (BEYOND, ((17501, 17600), (17801, 18000), *BEYOND[1:])),
    "exon_in_flank": (BEYOND, ((16801, 17100), *BEYOND[1:])),
    "exons_in_flank": (BEYOND, ((16701, 16900), (17101, 17300), *BEYOND[1:])),
    "end_in_flank": (BEYOND, ((16701, 18000), *BEYOND[1:])),
    "end_up_to_the_gene": (BEYOND, ((16501, 18000), *BEYOND[1:])),
    "end_in_last_exon": (BEYOND, ((16001, 18000), *BEYOND[1:])),
    "junction_in_intron": (NESTED, ((12901, 13200), (13701, 14000))),
    "exon_in_intron": (NESTED, (*NESTED, (14301, 14700))),
    "end_in_intron": (NESTED, (NESTED[0], (13601, 14800))),
    "exon_in_next_intron": (NESTED, ((10001, 10400), *NESTED)),
}
CHANGES = {"expression": ((0.5, 2), (0.5, 2)), "isoforms": ((1.6, 0.6), (0.4, 1.4))}


@pytest.fixture(scope="module")
def crowded(tmp_path_factory, client):
    genes = []
    for case, transcripts in NEIGHBOURS.items():
        for change, levels in CHANGES.items():
            name, isoforms = f"{case}_{change}", dict(zip(transcripts, levels, strict=True))
            genes += [
                Gene(name, STEADY),
                Gene(f"by_{name}", isoforms, transcripts[:1], contig=name),
            ]
    return analyse(tmp_path_factory.mktemp("crowded"), genes)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("case", NEIGHBOURS)
def test_a_neighbours_unannotated_transcript_is_not_credited(crowded, case, change):
    assert crowded.genes.set_index("gene_id")["status"][f"{case}_{change}"] == "tested"
    # No junction in the cube leads to an exon so far from its gene, which is then an island.
    expected = ["possible_separate_transcript"] * (case == "exon_in_next_intron")
    assert [event["interpretation"] for event in crowded.of(f"{case}_{change}")] == expected


@pytest.mark.parametrize("island", [((13001, 13700),), ((13001, 13300), (13501, 13900))])
def test_an_island_is_not_tied_to_the_gene(tmp_path, client, island):
    [event] = analyse(tmp_path, [Gene("G", {USUAL: (1, 1), island: (0.1, 0.6)})]).of("G")
    assert (event["event"], event["tie"]) == ("other", "none")


def test_a_gene_whose_reads_splice_into_a_paralog_is_not_tested(tmp_path, client):
    copies = [(20001 + 600 * n, 20300 + 600 * n) for n in range(5)]
    split = {
        (exon, copy): (1, 1 + 2 * (exon == C)) for exon, copy in zip(USUAL, copies, strict=True)
    }
    genes = [Gene("G", split | {USUAL: (0.02, 0.02)}, depth=3), shifting("sound", (A, B, D, E))]
    statuses = analyse(tmp_path, genes).genes.set_index("gene_id")["status"]
    assert statuses.to_dict() == {"G": "masked", "sound": "tested"}
