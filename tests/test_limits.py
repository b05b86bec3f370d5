"""Small inputs that stand for huge ones. Each runs in a process whose memory and processor time are capped."""

import resource
import zipfile
from pathlib import Path

import openpyxl
import pytest

from fourmc.sequence import decode
from tests.processes import FOURMC, environment, run
from tests.toys import random_windows

TABLE = "title: x\ntables:\n- title: t\n  step: train\n  shared: {dataset: toy}\n"
ALIASES = [f"    a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]\n" for level in range(9)]
VARIED = ("seed", "settings.filters", "settings.epochs", "settings.dense_units", "settings.last_filters")


def capped(*arguments, gigabytes=1.5, status=0):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 1e9),) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    # Each thread reserves memory, so the cap would otherwise depend on the machine's cores.
    one_thread = environment(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    done = run(*FOURMC, *arguments, status=status, env=one_thread, preexec_fn=cap)
    assert "Traceback" not in done.stderr
    return done


def test_a_stray_cell_does_not_make_a_workbook_large(bundle):
    (window,) = decode(random_windows(1))
    book = openpyxl.Workbook()
    for row in (["id", "sequence"], ["a", window]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.0"
    book.save("stray.xlsx")
    (row,) = capped("predict", "stray.xlsx", "--model", bundle).stdout.splitlines()[1:]
    assert row.startswith(f"a\t{window}\t0.")


def test_a_workbook_past_the_limit_is_refused(bundle):
    with (
        zipfile.ZipFile("huge.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings.xml", "w") as strings,
    ):
        strings.writelines([b" " * 10**6] * 501)
    assert "500 MB" in capped("predict", "huge.xlsx", "--model", bundle, status=1).stderr


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (TABLE + "  published:\n    a0: &a0 [1]\n" + "".join(ALIASES), "100,000 values"),
        (TABLE + "  published: &itself {a: *itself}\n", "30 levels"),
        (TABLE + "  note: " + "x" * 10**6, "1,000,000 letters"),
        ("title: x\ntables: " + "[" * 3000 + "]" * 3000, "30 levels"),
        (TABLE + "  vary:\n" + "".join(f"    {name}: {list(range(1, 31))}\n" for name in VARIED), "10,000"),
    ],
    ids=["aliases", "cycle", "letters", "depth", "combinations"],
)
def test_an_experiment_file_past_a_limit_is_refused(text, limit):
    Path("huge.yaml").write_text(text)
    assert limit in capped("run", "huge.yaml", status=1).stderr


def test_a_setting_is_held_to_the_limits_of_yaml(cli):
    assert "30 levels" in cli("train", "--dataset", "toy", "--set", "filters=" + "[" * 3000, status=1).err


def test_a_network_past_the_limit_is_refused(store):
    done = capped("train", "--dataset", "toy", "--set", "filters=100000", gigabytes=3, status=1)
    assert "filters" in done.stderr
    assert "1024" in done.stderr
