import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyBigWig
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourmc import workflows
from fourmc.formats.genome import Piece
from fourmc.formats.tracks import Sites
from fourmc.models.card import Calibration
from fourmc.parallel import INLINE, Workers
from fourmc.scan.scanner import Scan
from fourmc.sequence import encode
from tests.processes import FOURMC, run
from tests.toys import motif_predictor, other_strand, random_sequence, toy_card, write_fasta

PREDICTORS = {"CG": motif_predictor(), "AT": motif_predictor(mark="6mA")}  # By their sites' bases on the plus strand.
contigs = st.lists(
    st.text("ACGTACGTACGTACGTACGTACGTACGTACGTN", max_size=150) | st.builds(random_sequence, st.integers(1, 200)),
    min_size=1,
    max_size=4,
)


def scanned(sequences, workers=INLINE, pair="CG", **options):
    scan = Scan(PREDICTORS[pair], 0, **options)
    pieces = [
        Piece(str(number), encode(text[at : at + 50].encode()))
        for number, text in enumerate(sequences)
        for at in range(0, len(text) + 1, 50)
    ]
    return scan, [row for sites in scan.sites(pieces, workers) for row in sites.rows()]


@pytest.mark.parametrize("pair", PREDICTORS)
@given(contigs, st.integers(1, 300), st.booleans(), st.integers(1, 3))
def test_a_scan_equals_predict_on_each_window_whatever_the_chunks_and_threads(
    pair, sequences, chunk, circular, threads
):
    places, windows = [], []
    for number, text in enumerate(sequences):
        padded = (text * 41)[20 * len(text) - 20 :] if circular else "N" * 20 + text + "N" * 20
        for at, base in enumerate(text):
            if base in pair:
                places.append((str(number), at, base == pair[1]))
                windows.append(other_strand(padded[at : at + 41]) if base == pair[1] else padded[at : at + 41])
    predicted = PREDICTORS[pair].call(windows)
    expected = [
        (*place, score) for place, score in zip(places, predicted.scores.tolist(), strict=True) if score == score
    ]
    with ThreadPoolExecutor(threads) as executor:
        scan, rows = scanned(sequences, Workers(executor, threads), pair, chunk=chunk, circular=circular)
    assert rows == expected
    assert (scan.scored, scan.skipped) == (len(expected), len(predicted.notes))
    assert list(scan.lengths.values()) == list(map(len, sequences))


@given(st.integers(41, 400), st.integers(0, 99))
def test_the_other_strand_gives_the_mirror_image(length, seed):
    sequence = random_sequence(length, seed)
    mirrored = [
        (contig, length - 1 - at, not minus, score) for contig, at, minus, score in scanned([other_strand(sequence)])[1]
    ]
    assert scanned([sequence])[1] == mirrored[::-1]


@given(st.floats(0.05, 50), st.floats(-20, 20), st.integers(0, 10**6))
def test_a_site_is_called_exactly_when_its_score_reaches_the_cut_off(slope, intercept, which):
    card = toy_card(calibration=Calibration(slope=slope, intercept=intercept))
    predictor, pieces = replace(PREDICTORS["CG"], card=card), [Piece("z", encode(random_sequence(3000).encode()))]
    every = Sites.join(list(Scan(predictor, 0).sites(pieces, INLINE)))
    for cutoff in (every.scores[which % len(every.scores)], every.scores.max(), 1):
        called = Sites.join(list(Scan(predictor, cutoff).sites(pieces, INLINE)))
        assert called.positions.tolist() == every.positions[every.scores >= cutoff].tolist()
        assert called.windows.tolist() == every.windows[every.scores >= cutoff].tolist()


@pytest.fixture
def genome():
    """One CTAG, whose cytosines are at 31 on the plus strand and 34 on the minus strand."""
    return write_fasta("genome.fa", {"empty": "", "z chromosome": "A" * 30 + "CTAG" + "A" * 30, "a": "ACGT"})


def cells(path):
    return [line.split("\t") for line in Path(path).read_text().splitlines()]


def test_each_format_has_its_own_coordinates(genome, bundle, cli):
    for name in ("s.bed", "s.gff3", "s.tsv", "s.bedgraph", "s.bed.gz"):
        summary = json.loads(cli("scan", genome, "--model", bundle, "-o", name, "--json").out)
    assert (summary["scored"], summary["called"], summary["skipped"]) == (2, 2, 2)
    plus, minus = cells("s.bed")
    assert plus[:6] == ["z", "30", "31", "4mC", str(round(1000 * float(plus[6]))), "+"]
    assert (minus[1:3], minus[5]) == (["33", "34"], "-")
    assert [row[3:7] for row in cells("s.gff3")[1:]] == [["31", "31", plus[6], "+"], ["34", "34", minus[6], "-"]]
    assert cells("s.tsv")[2] == ["z", "34", "-", minus[6], "T" * 20 + "CTAG" + "T" * 17]
    assert cells("s.minus.bedgraph") == [["z", "33", "34", minus[6]]]
    assert gzip.decompress(Path("s.bed.gz").read_bytes()) == Path("s.bed").read_bytes()


def test_a_table_is_written_as_its_name_says(genome, bundle, cli):
    Path("windows.tsv").write_text('id\tsequence\n"a, ""b"""\tACGT\nc\t' + "C" * 41)
    for command, file in (("scan", genome), ("predict", "windows.tsv")):
        for name in ("out.tsv", "out.csv"):
            cli(command, file, "--model", bundle, "-o", name)
        pd.testing.assert_frame_equal(pd.read_csv("out.csv"), pd.read_table("out.tsv"))
        assert "Name it .csv" in cli(command, file, "--model", bundle, "-o", "out.xlsx", status=1).err


def test_a_bigwig_has_the_beds_sites(genome, bundle):
    for name in ("s.bed", "s.bw"):
        workflows.scan(genome, bundle, name)
    track, score = pyBigWig.open("s.plus.bw"), float(cells("s.bed")[0][6])
    assert (track.chroms("z"), list(track.intervals("z"))) == (64, [(30, 31, pytest.approx(score))])


def test_a_bigwig_takes_unsorted_contigs_and_no_calls(bundle):
    genome = write_fasta("genome.fa", {name: random_sequence(2000) for name in ("z", "b", "m")})
    workflows.scan(genome, bundle, "some.bw")
    workflows.scan(genome, bundle, "none.bw", min_score=1)
    assert (
        list(pyBigWig.open("some.plus.bw").intervals("b")) == list(pyBigWig.open("some.plus.bw").intervals("z")) != []
    )
    assert list(pyBigWig.open("none.plus.bw").intervals("z")) == [(0, 1, 0)]


def test_a_region_keeps_its_flanks(genome, bundle, cli):
    whole = cli("scan", genome, "--model", bundle).out.splitlines()
    assert cli("scan", genome, "--model", bundle, "--region", "z:32-34").out.splitlines() == whole[1:]
    assert "Choose from: a, empty, z" in cli("scan", genome, "--model", bundle, "--region", "y:1-5", status=1).err


def test_standard_input_needs_neither_tensorflow_nor_mlflow(genome, bundle, cli):
    done = run(FOURMC[0], "-X", "importtime", *FOURMC[1:], "scan", "-", "--model", bundle, input=genome.read_text())
    assert done.stdout == cli("scan", genome, "--model", bundle).out
    assert not {"tensorflow", "keras", "mlflow"} & set(done.stderr.split())


def test_a_late_fault_keeps_the_old_output(bundle, cli, folder):
    Path("genome.fa").write_text(f">a\n{random_sequence(3_000_000)}\n>a\nACGT\n")
    Path("sites.bed").write_text("old")
    assert "used twice" in cli("scan", "genome.fa", "--model", bundle, "-o", "sites.bed", status=1).err
    assert Path("sites.bed").read_text() == "old"
    assert len(list(folder.iterdir())) == 2


def test_the_shipped_model_calls_at_most_one_in_fifty_cytosines_of_e_coli(mirror):
    summary = workflows.scan(mirror / "genomes/ecoli_K12_MG1655.fasta.gz", "E.coli", "sites.bed")
    assert 0 < summary["called"] <= 0.02 * summary["scored"]
