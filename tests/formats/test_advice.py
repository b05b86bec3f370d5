"""Published forms of table are read, and following a refusal's advice works. The sequences are simulated."""

import re
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from fourmc import workflows
from fourmc.data.labelled import read_labelled
from fourmc.errors import UserError
from fourmc.formats.genome import read_genome
from fourmc.formats.records import read_batches
from fourmc.sequence import decode
from tests.formats.test_genomes import LINE, genbank, saved
from tests.toys import planted_examples, random_sequence, write_fasta

EXAMPLES = planted_examples(40)
ROWS = list(zip(decode(EXAMPLES.windows), EXAMPLES.labels.astype(int).tolist(), strict=True))


def kmers(window):
    return " ".join(window[start : start + 6] for start in range(len(window) - 5))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"sequence"\t"label"', lambda number, window, label: f'"{number}"\t"{window}"\t{label}'),
        ("sequence,label", lambda number, window, label: f"site{number},{window},{label}"),
        ("sequence\tlabel", lambda number, window, label: f"{kmers(window)}\t{label}"),
        ("data,label", lambda number, window, label: f"{window},{label}"),
    ],
    ids=["R", "named rows", "k-mers", "any name"],
)
def test_a_published_table_gives_its_windows(header, row):
    found = read_labelled(saved("\n".join([header, *(row(number, *each) for number, each in enumerate(ROWS))])))
    assert list(zip(decode(found.examples.windows), found.examples.labels, strict=True)) == ROWS


def test_a_published_split_is_kept_from_any_column_or_from_two_tables(store, cli):
    table = pd.DataFrame(ROWS, columns=["sequence", "label"])
    table.assign(set=["train"] * 30 + ["test"] * 10).to_csv("one.csv", index=False)
    table[:30].to_csv("train.csv", index=False)
    table[30:].to_csv("test.csv", index=False)
    assert "--split-column set would" in cli("data", "import", "x", "--species=simulated", "--table=one.csv").err
    one = workflows.import_dataset("one", "simulated", table="one.csv", split_column="set").dataset
    two = workflows.import_dataset("two", "simulated", table="train.csv", test_table="test.csv").dataset
    assert (one.digest, decode(one.examples.windows[one.published_test])) == (two.digest, [*table["sequence"][30:]])


def test_a_class_that_was_all_skipped_is_said_to_be(store):
    saved("\n".join(["sequence,label", *(f"{window if label else window[3:-3]},{label}" for window, label in ROWS)]))
    with pytest.raises(UserError, match=r"no negative window.* 20 rows were skipped: length is 35"):
        workflows.import_dataset("x", "simulated", table="input", skip_bad_windows=True)


def test_windows_on_one_line_stay_apart():
    windows = [window for window, _ in ROWS[:30]]
    assert list(next(read_batches(saved(" ".join(windows)))).sequences) == windows


@pytest.mark.parametrize("name", ["long.csv", "long.xlsx"])
def test_a_table_of_long_sequences_is_sent_to_scan_which_takes_it(cli, name):
    sequences = {f"s{number}": random_sequence(300, number) for number in range(3)}
    table = pd.DataFrame({"id": list(sequences), "sequence": list(sequences.values())})
    (table.to_csv if name.endswith("csv") else table.to_excel)(name, index=False)
    assert "use `fourmc scan`" in cli("predict", name, "--model=E.coli", status=1).err
    expected = cli("scan", write_fasta("long.fa", sequences), "--model=E.coli", "--min-score=0").out
    assert cli("scan", name, "--model=E.coli", "--min-score=0").out == expected != ""


def test_a_table_of_windows_is_sent_to_predict_which_takes_it(cli):
    pd.DataFrame(ROWS, columns=["sequence", "label"]).to_csv("windows.csv")
    assert "use `fourmc predict`" in cli("scan", "windows.csv", "--model=E.coli", status=1).err
    assert "40 windows scored" in cli("predict", "windows.csv", "--model=E.coli").err


def test_an_opendocument_sheet_is_told_how_to_save_it(cli):
    with zipfile.ZipFile("sites.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    assert "Save it as xlsx, CSV" in cli("predict", "sites.ods", "--model=E.coli", status=1).err


def test_the_command_that_takes_a_genome_out_of_a_gff_file_works():
    with pytest.raises(UserError) as refusal:
        read_genome(saved(f"##gff-version 3\nc1\tx\tCDS\t1\t90\t.\t+\t0\tID=a\n##FASTA\n>c1\n{LINE}\n"))
    subprocess.run(re.search("`(.*)`", str(refusal.value))[1], shell=True, check=True)
    assert len(read_genome(Path("genome.fa"))["c1"]) == len(LINE)


@pytest.mark.parametrize(
    ("locus", "version", "name"),
    [
        ("NODE_1_cov_13.663100304 bp   DNA linear\n01-JAN-2024", "", "NODE_1_cov_13.663100"),
        ("Exported File   304 bp ds-DNA  circular SYN 01-JAN-2024", ".", "Exported"),
        ("contig_1   304 bp   DNA", "<unknown id>", "contig_1"),
        ("pDemo   304 bp ds-DNA  circular SYN 10-03-2021", "urn.local...1a-b2c3d4e", "pDemo"),
        ("NODE_7_cov_7.022600 304 bp  DNA  linear", "NODE_7_cov_7.22600", "NODE_7_cov_7.022600"),
        ("NZ_CP009072 304 bp  DNA  linear", "NZ_CP009072.1", "NZ_CP009072.1"),
    ],
)
def test_a_genbank_contig_is_named_by_its_locus_unless_it_has_an_accession(locus, version, name):
    record = genbank("x", LINE, version=version).partition("\n")[2]
    genome = read_genome(saved(f"LOCUS       {locus}\n{record}"))
    assert {contig: decode(codes[None])[0] for contig, codes in genome.items()} == {name: LINE}
