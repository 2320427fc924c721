import pandas as pd
import pytest

from isoshift import IsoshiftError
from isoshift.inputs.sample_sheet import find_samples, read_sample_sheet


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "samples.tsv").write_text(text, encoding="utf-8")
        return read_sample_sheet(tmp_path / "samples.tsv")

    return run


def test_files_are_relative_to_the_sheet(read, tmp_path):
    sheet = read("Sample\tBAM\tSex\n001\tsub\\é 1.bam; b.bam\tf\nNA\tmemory://x/c.cram\tm\n")
    assert {sample: list(map(str, own)) for sample, own in sheet.require_files().items()} == {
        "001": [str(tmp_path / "sub/é 1.bam"), str(tmp_path / "b.bam")],
        "NA": ["memory://x/c.cram"],
    }
    assert sheet.column("sex").tolist() == ["f", "m"]


@pytest.mark.parametrize("cell", ["a.BAM;b.cram", "a.BAM , b.cram", "a.BAM|b.cram;"])
def test_several_files_share_a_cell(read, cell):
    files = read(f"sample\tbam\ns\t{cell}\n").require_files()["s"]
    assert [path.name for path in files] == ["a.BAM", "b.cram"]


def test_samples_are_found_in_another_case_or_as_r_renames_them():
    assert find_samples(["01", "a-b", "c"], ["C", "a.b", "X01"], "table").tolist() == [2, 1, 0]
    assert find_samples(["a", "A"], ["A", "a"], "table").tolist() == [1, 0]
    with pytest.raises(IsoshiftError, match=r"table: lacks 1 of .* 'a-b'"):
        find_samples(["a-b", "a.b"], ["a.b"], "table")


def test_a_data_frame_serves_as_a_sheet():
    frame = pd.DataFrame({"Group": ["a", " b"]}, pd.Index([1, 2], name="Sample"))
    assert read_sample_sheet(frame).samples.to_dict("list") == {
        "sample": ["1", "2"],
        "group": ["a", "b"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("group,bam\na,a.bam\n", "no column named sample"),
        pytest.param("sample\n" + "s\n" * 20_001, "over 20,000 samples", id="long"),
        ("sample,bam\n,a.bam\n", "line 2: no sample id"),
        ("sample,bam\na,a.bam\na,b.bam\n", "line 3: duplicate sample id 'a'"),
        ("sample,lane,bam\na,1,a.bam\na,1,b.bam\n", "line 3: duplicate sample id 'a'"),
        ("sample,bam\na,a.bam\nb,x/../a.bam\n", "line 3: .* is repeated"),
        ("sample,bam\na,a.bam\nb,\n", "line 3: sample 'b' has no alignment file"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(IsoshiftError, match=message):
        read(text).require_files()


def test_an_nf_core_sheet_has_a_row_for_each_lane(read):
    sheet = read(
        "sample,fastq_1,strandedness,genome_bam,transcriptome_bam,condition,flowcell\n"
        "a,a_L1.fq,auto,a.bam,a.tx.bam,x,1\n"
        "b,b_L1.fq,auto,b1.bam,b.tx.bam,y,1\n"
        "a,a_L2.fq,auto,a.bam,a.tx.bam,x,2\n"
        "b,b_L2.fq,auto,b2.bam,b.tx.bam,y,1\n"
    )
    files = {sample: [path.name for path in own] for sample, own in sheet.require_files().items()}
    assert files == {"a": ["a.bam"], "b": ["b1.bam", "b2.bam"]}
    assert sheet.column("condition").tolist() == ["x", "y"]
    with pytest.raises(IsoshiftError, match="line 4: 'flowcell' differs"):
        sheet.column("Flowcell")


def test_an_sra_run_table_names_samples_by_run(read, caplog):
    sheet = read('Run,Age,Experiment,Sample Name\nSRR1,"6 wk\\, fed",X1,G1\nSRR2,old,X2,G2\n')
    assert sheet.column("sample").tolist() == ["SRR1", "SRR2"]
    assert sheet.column("age").tolist() == ["6 wk, fed", "old"]
    with pytest.raises(IsoshiftError, match="add a column named bam"):
        sheet.require_files()
    assert not caplog.messages
    read("Run,Experiment\nSRR1,X1\nSRR2,X1\n")
    assert "lanes and no replicates" in caplog.text
