import gzip
import textwrap
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fourmc.data.labelled import read_labelled
from fourmc.errors import UserError
from fourmc.formats.cells import prediction_rows, text_cell, text_cells
from fourmc.formats.genome import read_genome, stream_genome
from fourmc.formats.records import read_batches
from fourmc.sequence import decode
from tests.toys import random_sequence, random_windows

WINDOWS = decode(random_windows(4))
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def saved(content, name="input"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


@st.composite
def untidy_fasta(draw, sequences):
    ending, width = draw(st.sampled_from(["\n", "\r\n", " \n", "\n\n"])), draw(st.integers(7, 80))
    case = draw(st.sampled_from([str.upper, str.lower, str.capitalize]))
    lines = []
    for number, sequence in enumerate(sequences):
        lines += [
            f">s{number}" + draw(st.sampled_from(["", " séquence 5'>3'", "\tx"])),
            *textwrap.wrap(case(sequence), width),
        ]
    text = draw(st.sampled_from(["", "\ufeff", "\n"])) + ending.join(lines) + draw(st.sampled_from(["", ending]))
    return draw(st.sampled_from([bytes, gzip.compress]))(text.encode())


@in_one_folder
@given(untidy_fasta(WINDOWS))
def test_untidy_windows_read_as_clean_ones(content):
    (batch,) = read_batches(saved(content))
    assert batch.ids == ("s0", "s1", "s2", "s3")
    assert [sequence.upper() for sequence in batch.sequences] == WINDOWS


@in_one_folder
@given(untidy_fasta(CONTIGS := [random_sequence(300), "", "ACGTN"]), st.integers(1, 400))
def test_an_untidy_genome_reads_as_a_clean_one_in_blocks_of_any_size(content, block):
    found = {}
    for piece in stream_genome(saved(content), block):
        found[piece.contig] = found.get(piece.contig, "") + "".join("ACGTN"[code] for code in piece.codes)
    assert found == dict(zip(["s0", "s1", "s2"], CONTIGS, strict=True))


@in_one_folder
@given(
    st.sampled_from(",;\t"),
    st.sampled_from([str.upper, str.lower, str.title]),
    st.sampled_from([("1", "0"), ("1.00", "0E+00"), ("TRUE", "FALSE"), ("positive", "Negative")]),
    st.sampled_from([[], [["My sites, spring"], []]]),
    st.booleans(),
)
def test_tables_read_as_spreadsheets_save_them(delimiter, case, labels, title, as_workbook):
    rows = [*title, [case("label"), "notes", case("sequence")], ["", "", ""]]
    rows += [[labels[number % 2], "x", window] for number, window in enumerate(WINDOWS)]
    path = saved("\ufeff" + "\r\n".join(map(delimiter.join, rows)))
    if as_workbook:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path := Path("input.xlsx"))
    examples = read_labelled(path).examples
    assert (decode(examples.windows), examples.labels.tolist()) == (WINDOWS, [True, False, True, False])


def test_a_qualified_id_column_is_kept():
    (batch,) = read_batches(saved(f"Plasmid,Site ID,Sequence\np,a,{WINDOWS[0]}\np,,{WINDOWS[1]}\n"))
    assert batch.ids == ("a", "2")


def test_bare_sequences_are_numbered():
    (batch,) = read_batches(saved("\n\n".join(WINDOWS)))
    assert (batch.ids, list(batch.sequences)) == (("1", "2", "3", "4"), WINDOWS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no sequences"),
        (">p\nMKVLIAEFPQLLEIKQPFELLIAEFPQ\n", "protein"),
        ("@r\nACGT\n+\nIIII\n", "FASTQ"),
        (f">chr\n{random_sequence(2000)}\n", "fourmc scan"),
        (f"a,{WINDOWS[0]}\nb,{WINDOWS[1]}\n", "no column named 'sequence'"),
        (f"seq,sequence\n{WINDOWS[0]},{WINDOWS[1]}\n", "Rename one"),
        (f">a\n{WINDOWS[0]}\n".encode("utf-16"), "UTF-16"),
        (gzip.compress(f">a\n{WINDOWS[0]}\n".encode())[:-9], "truncated"),
    ],
    ids=range(8),
)
def test_the_wrong_kind_of_window_file_is_named(content, cause):
    with pytest.raises(UserError, match=cause):
        list(read_batches(saved(content)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (">a\nACGT\n>a other\nACGT\n", "line 3: the contig name 'a' is used twice"),
        (">a\nACGT\nAC1T\n", "line 3: '1' is not a base"),
        ("ACGT\n", "not FASTA"),
        (gzip.compress(f">a\n{random_sequence(5000)}\n".encode())[:700], "truncated"),
    ],
    ids=range(4),
)
def test_a_faulty_genome_is_refused(content, cause):
    with pytest.raises(UserError, match=cause):
        read_genome(saved(content))


def test_a_bad_label_names_its_line():
    with pytest.raises(UserError, match="line 3: the label is 'maybe'"):
        read_labelled(saved(f"sequence,label\n{WINDOWS[0]},1\n{WINDOWS[1]},maybe\n"))
    with pytest.raises(UserError, match=r"line 3: the label is '0'.*--table"):
        read_labelled(saved(f"sequence,label\n{WINDOWS[0]},1\n{WINDOWS[1]},0\n"), label=True)


@given(st.lists(st.text('a=+-@"\t\r\n', max_size=3), max_size=4))
def test_the_fast_escape_equals_the_plain_one(texts):
    assert list(text_cells(texts)) == [text_cell(text) for text in texts]


@given(st.floats(0, 1), st.booleans())
def test_a_looked_up_score_equals_a_formatted_one(score, call):
    rows = prediction_rows(["a", "=b"], ["acgt", "x"], np.array([score, np.nan]), np.array([call, False]), {1: "short"})
    scored, skipped = (row.split("\t") for row in rows.splitlines())
    assert float(scored.pop(2)) == pytest.approx(score, abs=5.01e-7)
    assert (scored, skipped) == (["a", "ACGT", str(call).lower(), ""], ["'=b", "x", "", "", "short"])
