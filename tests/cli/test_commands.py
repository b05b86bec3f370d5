import json
from pathlib import Path

import pytest

from fourmc.sequence import decode
from tests.processes import FOURMC, run
from tests.toys import planted_examples, write_fasta

EXAMPLES = planted_examples(40, share=1)
WINDOWS = decode(EXAMPLES.windows)


def test_help_imports_nothing_heavy():
    done = run(FOURMC[0], "-X", "importtime", *FOURMC[1:], "--help")
    assert "predict" in done.stdout
    assert not {"numpy", "pydantic", "mlflow", "tensorflow"} & set(done.stderr.split())


def test_training_a_network_prints_no_library_chatter(store):
    done = run(
        *FOURMC,
        "search",
        "--dataset",
        "toy",
        "--set",
        "filters=4",
        "--set",
        "epochs=1",
        "--trials",
        2,
        "--sampler",
        "hyperopt",
        "--folds",
        0,
    )
    # Whether the search lasts long enough for a line of progress depends on the machine.
    lines = [line for line in done.stderr.splitlines() if not line.startswith("Searching: ")]
    assert [line.split()[0] for line in lines] == ["Study", "Trial", "Trial", "The", "Best:", "Run"]


def test_predict_keeps_every_row_in_order_and_names_as_text(bundle, cli):
    Path("in.fa").write_text(f">a x\n{WINDOWS[0].lower()}\n>=1+1\nACGT\n>a\n{WINDOWS[1]}\n")
    ran = cli("predict", "in.fa", "--model", bundle)
    header, first, second, third = (line.split("\t") for line in ran.out.splitlines())
    assert header == ["id", "sequence", "score", "call", "note"]
    assert (first[:2], first[3], third[0], third[3]) == (["a", WINDOWS[0]], "true", "a", "false")
    assert second == ["'=1+1", "ACGT", "", "", "length is 4, not 41"]
    assert "2 windows scored, 1 called, 1 skipped" in ran.err


def test_encode_writes_named_columns(cli):
    write_fasta("in.fa", {"good": "A" * 20 + "C" * 21, "bad": "ACGT"})
    assert cli("encode", "in.fa", "--encoding", "nac").out.splitlines() == [
        "id\tnac.A\tnac.C\tnac.G\tnac.T\tnote",
        "good\t0.4878049\t0.5121951\t0\t0\t",
        "bad\t\t\t\t\tlength is 4, not 41",
    ]


def test_fasta_files_and_a_table_import_alike(cli):
    write_fasta("p.fa", dict(enumerate(WINDOWS[::2])))
    write_fasta("n.fa", dict(enumerate(WINDOWS[1::2])))
    rows = [
        f"{window};{label}" for label, windows in (("true", WINDOWS[::2]), ("0", WINDOWS[1::2])) for window in windows
    ]
    Path("t.csv").write_text("\n".join(["Sequence;Label", *rows, "ACGT;1"]))
    files = cli("data", "import", "a", "--species", "c_elegans", "--positives", "p.fa", "--negatives", "n.fa", "--json")
    table = ("data", "import", "b", "--species", "C. elegans", "--table", "t.csv", "--json")
    assert "t.csv, line 42: length is 4" in cli(*table, status=1).err
    assert json.loads(files.out)["digest"] == json.loads(cli(*table, "--skip-bad-windows").out)["digest"]
    listed = json.loads(cli("data", "list", "--json").out)[-1]
    assert listed == {"name": "b", "species": "C.elegans", "positives": 20, "negatives": 20, "source": "imported"}
    twice = cli("data", "import", "c", "--species", "x", "--positives", "p.fa", "--negatives", "p.fa", status=1)
    assert "in the other too" in twice.err


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("predict absent.fa --model E.coli", 1, "absent.fa does not exist"),
        ("predict in.fa --model C.elegant", 1, "Did you mean C.elegans"),
        ("predict in.fa --model ./absent", 1, "not a model bundle"),
        ("predict in.fa --model models:/fourmc-E.coli@champion", 1, "no workspace"),
        ("predict in.fa --model E.coli -o in.fa", 1, "is the input as well"),
        ("predict in.fa --model E.coli -o absent/out.tsv", 1, "does not exist"),
        ("predict in.fa --model E.coli --stringency hihg", 1, "Did you mean high"),
        ("scan in.fa --model E.coli --min-score 90", 1, "from 0 to 1"),
        ("scan in.fa --model E.coli --format bigwig", 1, "--output"),
        ("train --dataset li2020/E.coli --folds -1", 1, "greater than or equal to 0"),
        ("train --dataset li2020/E.coli --folds 1", 1, "2 or more"),
        ("train --dataset a --dataset b", 2, "--dataset is given 2 times"),
        ("train --dataset li2020/E.coli --set filters", 2, "NAME=VALUE"),
        ("train --dataset li2021/E.coli", 1, "Did you mean li2020/E.coli"),
        ("data import a --species b --positives in.fa", 1, "--positives and --negatives"),
        ("data import ../a --species b --table in.fa", 1, "cannot name a dataset"),
        ("run absent.yaml", 1, "Unknown experiment"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, folder, arguments, status, cause):
    write_fasta("in.fa", {"a": WINDOWS[0]})
    ran = cli(*arguments.split(), status=status)
    assert (ran.out, cause in ran.err.splitlines()[-1]) == ("", True), ran.err
    assert [path.name for path in folder.iterdir()] == ["in.fa"]
