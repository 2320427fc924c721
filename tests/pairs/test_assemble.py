import pytest

from isoshift import IsoshiftError, pairs
from isoshift.pairs.programs import find_programs
from tests.pairs.made_up import reverse_complement


@pytest.fixture
def reads(make, tmp_path):
    """Read pairs from two isoforms of one gene, and from its paralog."""
    protein = make.protein(400)
    whole = make.transcript(make.coding(protein))
    paralog = make.transcript(make.coding(make.mutated(protein, 0.25)))
    pieces = [
        transcript[start : start + 220]
        for transcript in (whole, whole[:513] + whole[693:], paralog)
        for start in make.random.integers(len(transcript) - 220, size=500)
    ]
    paths = tmp_path / "my reads_1.fq", tmp_path / "my reads_2.fq"
    for path, ends in zip(paths, (pieces, map(reverse_complement, pieces)), strict=True):
        records = (f"@r{n}\n{end[:100]}\n+\n{'I' * 99}5\n" for n, end in enumerate(ends))
        path.write_text("".join(records))
    return paths


def test_reads_become_genes(client, reads, tmp_path, caplog):
    try:
        find_programs()
    except IsoshiftError as error:
        pytest.skip(str(error))
    settings = {"reads": reads[0], "mates": reads[1], "out": tmp_path / "out", "workers": 1}
    clusters = pairs.assemble(**settings)
    assert sorted(clusters.gene.value_counts()) == [1, 2]
    assert clusters.family.nunique() == 1
    with caplog.at_level("INFO", "isoshift"):
        assert pairs.assemble(**settings).equals(clusters)
    assert "spades: 1 of 1 tasks are already done" in caplog.text
    assert "3 of 3 sequences matched" in caplog.text


def test_missing_tools_are_named(reads, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(IsoshiftError, match="apt install fastp spades salmon"):
        pairs.assemble(reads=reads[0], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_mates_are_not_taken_for_samples(command, reads, tmp_path):
    message = command("pairs", "assemble", "--reads", *reads, "--out", tmp_path, fails=True)
    assert "give it with --mates" in message
