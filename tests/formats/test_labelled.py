from pathlib import Path

import pytest

from fourmc.data.labelled import LONGEST_TO_CROP, read_labelled
from fourmc.errors import UserError
from fourmc.formats.records import read_batches
from fourmc.sequence import decode
from tests.toys import random_windows, write_fasta

WINDOWS = decode(random_windows(4))
LABELS = [True, True, False, False]


def table(header, *columns):
    Path("windows.csv").write_text("\n".join([header, *map(",".join, zip(*columns, strict=True))]))
    return Path("windows.csv")


def fasta(headers):
    return write_fasta("windows.fa", dict(zip(headers, WINDOWS, strict=True)))


def contents(found):
    return decode(found.examples.windows), found.examples.labels.tolist()


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("s{}|1|training", "s{}|0|training"),
        ("P_{}", "N_{}"),
        ("pos{}", "neg{}"),
        ("Positive_{}", "Negative_{}"),
        ("chr1_pos_{} label=1", "chr1_pos_{} label=0"),
        ("site{} positive", "site{} negative"),
        ("+sample{}", "-sample{}"),
    ],
)
def test_labels_are_read_from_fasta_headers(positive, negative):
    path = fasta([(positive if label else negative).format(number) for number, label in enumerate(LABELS)])
    assert contents(read_labelled(path)) == (WINDOWS, LABELS)
    with pytest.raises(UserError, match=r"line 5: the label is .*--table"):
        read_labelled(path, label=True)


@pytest.mark.parametrize("header", ["site", "P_9|0", "chr1|500|-1", "seq_1"])
def test_a_header_with_no_clear_label_names_its_line(header):
    with pytest.raises(UserError, match="line 3: the header"):
        read_labelled(fasta(["a|1", header, "c|0", "d|0"]))


def test_numbers_in_the_headers_of_one_class_are_no_labels():
    assert read_labelled(fasta([f"site {number}" for number in range(4)]), label=True).examples.labels.all()


@pytest.mark.parametrize("header", ["index,label,text", "text,is_4mC,Sequence", "category,y,seq"])
def test_other_column_names_are_read(header):
    assert contents(read_labelled(table(header, "0123", "1100", WINDOWS))) == (WINDOWS, LABELS)


def test_a_published_split_is_read():
    parts, expected = ["train", "Test", "val", "testing"], [False, True, False, True]
    assert read_labelled(table("seq,label,Split", WINDOWS, "1100", parts)).in_test.tolist() == expected
    assert read_labelled(table("seq,label,part", WINDOWS, "1100", parts)).in_test.tolist() == expected
    assert read_labelled(fasta(f"s{n}|{part}" for n, part in enumerate(parts)), True).in_test.tolist() == expected
    named = table("seq,label,my set", WINDOWS, "1100", parts)
    assert read_labelled(named, split_column="my set").in_test.tolist() == expected
    assert not read_labelled(named).in_test.any()
    assert read_labelled(fasta(f"s|{n // 2}|{part}" for n, part in enumerate(parts))).in_test.tolist() == expected
    with pytest.raises(UserError, match="no column 'part'"):
        read_labelled(named, split_column="part")
    with pytest.raises(UserError, match="line 2: the split is '1'"):
        read_labelled(table("seq,label,split", WINDOWS, "1100", "1234"))


def test_longer_windows_are_cropped_on_request():
    path = table("seq,label", [f"{'N' * 480}{window}{'T' * 480}" for window in WINDOWS], "1100")
    with pytest.raises(UserError, match=r"length is 1001.*--crop"):
        read_labelled(path)
    assert contents(read_labelled(path, crop=True)) == (WINDOWS, LABELS)
    with pytest.raises(UserError, match="length is 42"):
        read_labelled(table("seq,label", [f"{window}T" for window in WINDOWS], "1100"), crop=True)


def test_a_window_past_the_limit_is_not_cropped():
    flank = "T" * (LONGEST_TO_CROP // 2)
    with pytest.raises(UserError, match="length is 10041"):
        read_labelled(table("seq,label", [f"{flank}{window}{flank}" for window in WINDOWS], "1100"), crop=True)


@pytest.mark.parametrize("skipped", [None, []])
def test_the_mark_decides_which_windows_a_file_may_hold(skipped):
    adenines = [f"{window[:20]}A{window[21:]}" for window in WINDOWS]
    path = table("seq,label", adenines, "1100")
    assert contents(read_labelled(path, skipped=skipped, mark="6mA")) == (adenines, LABELS)
    assert read_labelled(path, skipped=skipped, mark=None).mark == "6mA"
    with pytest.raises(UserError, match=r"centred on A, as those of 6mA.*5mC have C"):
        read_labelled(path, skipped=skipped, mark="5mC")
    path = table("seq,label", WINDOWS, "1100")
    assert read_labelled(path, skipped=skipped, mark=None).mark == "4mC"
    with pytest.raises(UserError, match=r"centred on C.*6mA have A"):
        read_labelled(path, skipped=skipped, mark="6mA")


def test_predicting_does_not_mind_the_label_columns():
    (batch,) = read_batches(table("label,class,seq", "1100", "abcd", WINDOWS))
    assert list(batch.sequences) == WINDOWS
