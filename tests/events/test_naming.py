import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.events.drawn import USUAL, A, B, C, D, E, design_of, events_in, on_strand

DESIGN = design_of([10, 10])
SHARE = np.where(DESIGN.group == 1, 0.4, 0.1)
NOVEL = (10001, 10120)

# The second isoform, its event, the stretch, and whether that isoform has the stretch.
EXACT = {
    "skipped": ([A, B, D, E], "cassette_exon", C, False),
    "two skipped": ([A, D, E], "cassette_exon", (B[0], C[1]), False),
    "novel exon": ([A, B, C, NOVEL, D, E], "cassette_exon", NOVEL, True),
    "retained": ([A, (B[0], C[1]), D, E], "intron_retention", (7151, 9000), True),
    "later donor": ([A, (7001, 7170), C, D, E], "alt_donor", (7151, 7170), True),
    "far donor": ([A, (7001, 7550), C, D, E], "alt_donor", (7151, 7550), True),
    "earlier donor": ([A, (7001, 7100), C, D, E], "alt_donor", (7101, 7150), False),
    "earlier acceptor": ([A, B, (8901, 9120), D, E], "alt_acceptor", (8901, 9000), True),
    "later acceptor": ([A, B, (9004, 9120), D, E], "alt_acceptor", (9001, 9003), False),
}
# The second isoform, its event, and about where the stretch lies.
ROUGH = {
    "first, upstream": ([(4001, 4150), B, C, D, E], "alt_first_exon", (4001, 4150)),
    "first, in an intron": ([(5501, 5650), B, C, D, E], "alt_first_exon", (5501, 5650)),
    "last, in an intron": ([A, B, C, D, (13301, 13800)], "alt_last_exon", (13301, 13800)),
    "last, downstream": ([A, B, C, D, (17101, 17400)], "alt_last_exon", (17101, 17400)),
    "shorter UTR": ([A, B, C, D, (15001, 15450)], "utr_length", (15451, 16500)),
    "longer UTR": ([A, B, C, D, (15001, 17450)], "utr_length", (16501, 17450)),
}


def shifting(exons, **settings):
    return events_in([(USUAL, 1 - SHARE), (exons, SHARE)], DESIGN, **settings)


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("case", EXACT)
def test_junctions_give_the_kind_the_bounds_and_the_usage(case, strand):
    exons, kind, stretch, gained = EXACT[case]
    [event] = shifting(exons, strand=strand)
    assert (event["event"], event["exact"], event["novel"]) == (kind, "both", 1)
    assert [(event["start"], event["end"])] == on_strand([stretch], strand)
    assert event["usage"] == pytest.approx([0.1, 0.4] if gained else [0.9, 0.6], abs=0.03)


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("case", ROUGH)
def test_transcript_ends(case, strand):
    exons, kind, stretch = ROUGH[case]
    [event] = shifting(exons, strand=strand)
    [(start, end)] = on_strand([stretch], strand)
    assert event["event"] == kind
    assert (event["start"], event["end"]) == pytest.approx((start, end), abs=100)
    if kind != "utr_length":
        assert event[event["exact"]] == {"start": start, "end": end}[event["exact"]]


@pytest.mark.parametrize("case", ["skipped", "novel exon", "retained", "far donor"])
def test_an_annotated_event_is_not_novel(case):
    exons, kind, stretch, _ = EXACT[case]
    [event] = shifting(exons, annotated=[USUAL, exons])
    assert (event["event"], event["novel"], event["start"], event["end"]) == (kind, 0, *stretch)


def test_mutually_exclusive_exons_are_two_cassettes_that_move_apart():
    events = shifting([A, B, NOVEL, D, E])
    found = {(e["event"], e["start"], e["end"], e["high"]) for e in events}
    assert found == {("cassette_exon", *C, 0), ("cassette_exon", *NOVEL, 1)}


@pytest.mark.parametrize("island", [[(13001, 13700)], [(13001, 13200), (13501, 13700)]])
def test_an_island_is_not_tied_to_the_gene(island):
    [event] = events_in([(USUAL, np.ones(20)), (island, SHARE)], DESIGN)
    assert (event["event"], event["tie"]) == ("other", "none")


@pytest.mark.parametrize("case", ["skipped", "retained"])
def test_windows_alone_name_what_they_can(case):
    exons, kind, stretch, _ = EXACT[case]
    [event] = shifting(exons, spliced=False)
    assert (event["event"], event["start"], event["end"]) == (kind, *stretch)
    assert event["measure"] == "coverage"


def test_a_gene_without_a_strand_has_no_donors():
    [event] = shifting(EXACT["later donor"][0], strand=".")
    assert (event["event"], event["start"], event["end"]) == ("other", 7151, 7170)


def test_a_silent_group_has_no_usage():
    design = design_of([6, 6, 6])
    share, on = np.array([0.5, 0.1, 0.4])[design.group], design.group > 0
    [event] = events_in([(USUAL, 1 - share), ([A, B, D, E], share)], design, depth=3 * on)
    assert np.isnan(event["usage"][0])
    assert (event["high"], event["low"]) == (1, 2)


@pytest.mark.parametrize("nuisance", ["block", "covariate"])
def test_usage_is_adjusted_for_the_design(nuisance):
    batch = np.array([0] * 8 + [1] * 2 + [0] * 2 + [1] * 8)
    design = design_of([10, 10], **{nuisance: batch if nuisance == "block" else 1.0 * batch})
    share = 0.1 + 0.2 * design.group + 0.4 * batch
    event = events_in([(USUAL, 1 - share), ([A, B, D, E], share)], design, depth=30)[0]
    assert event["usage"][0] - event["usage"][1] == pytest.approx(0.2, abs=0.015)


@pytest.mark.parametrize("sizes", [(4, 4), (40, 10)])
def test_intervals_hold_the_true_difference(sizes):
    design, random = design_of(sizes), np.random.default_rng(1)
    mean, misses = np.where(design.group == 1, 0.5, 0.1), []
    for seed in range(120):
        share = random.beta(40 * mean, 40 * (1 - mean))
        event = events_in([(USUAL, 1 - share), ([A, B, D, E], share)], design, seed=seed)[0]
        misses.append(abs(event["usage"][0] - event["usage"][1] - 0.4) / event["margin"])
    assert np.mean(np.array(misses) < 1) >= 0.88
    assert np.median(misses) > 0.2


TRANSCRIPT = st.sets(st.integers(40, 160), min_size=2, max_size=10).map(
    lambda cuts: [
        (100 * a + 1, 100 * b) for a, b in zip(sorted(cuts)[::2], sorted(cuts)[1::2], strict=False)
    ]
)


@given(st.lists(TRANSCRIPT, min_size=1, max_size=4), st.integers(0, 2), st.sampled_from("+-."))
def test_any_mix_of_transcripts_gives_well_formed_events(others, known, strand):
    isoforms = [(exons, SHARE ** (n % 2)) for n, exons in enumerate([USUAL, *others])]
    events = events_in(isoforms, DESIGN, strand, annotated=[USUAL, *others[:known]])
    assert events
    assert len({(e["event"], e["start"], e["end"], e["junctions"]) for e in events}) == len(events)
    for event in events:
        assert 0 < event["start"] <= event["end"]
        assert event["usage"][event["high"]] >= event["usage"][event["low"]] >= 0
        assert event["measure"] == "coverage" or event["usage"].max() <= 1
