import gzip
import shutil
from pathlib import Path

import numpy as np
import pyBigWig
import pytest

from fourmc.errors import UserError
from fourmc.formats.bigwig import MOST_CONTIGS
from fourmc.formats.tracks import Sites, write_track
from tests.processes import run
from tests.toys import random_windows


def sites_on(contigs, positions):
    count = len(contigs)
    return Sites(contigs, np.array(positions), np.zeros(count, bool), np.full(count, 0.5), random_windows(count))


@pytest.mark.skipif(not shutil.which("tabix"), reason="needs htslib's tabix")
@pytest.mark.parametrize(
    ("name", "preset", "column"), [("s.bed.gz", "bed", 2), ("s.gff3.bgz", "gff", 3), ("s.bedgraph.bgz", "bed", 2)]
)
def test_tabix_indexes_a_compressed_track(name, preset, column):
    batches = [sites_on([contig] * 5000, range(0, 50_000, 10)) for contig in ("z", "-ctg")]
    path = write_track(batches, Path(name), None, {})[0]
    run("bgzip", "--test", path)
    run("tabix", "-p", preset, path)
    rows = [row.split("\t") for row in run("tabix", "--", path, "-ctg:40001-40021").stdout.splitlines()]
    assert [(row[0], row[column]) for row in rows] == [("-ctg", "40001"), ("-ctg", "40011"), ("-ctg", "40021")]
    plain = write_track(batches, Path(Path(name).stem), None, {})[0]
    assert gzip.decompress(path.read_bytes()) == plain.read_bytes()


@pytest.mark.parametrize(
    ("name", "kind", "written"),
    [
        ("s.bed", None, "-ctg"),
        ("s.gff3", None, "-ctg"),
        ("s.bedgraph", None, "-ctg"),
        ("s.tsv", None, "'-ctg"),
        ("s.csv", "bed", "'-ctg"),
    ],
)
def test_only_a_spreadsheet_format_guards_a_contigs_name(name, kind, written):
    path = write_track([sites_on(["-ctg"], [30])], Path(name), kind, {})[0]
    assert path.read_text().splitlines()[-1].replace(",", "\t").split("\t")[0] == written


def test_a_bigwig_is_refused_past_its_limit_of_contigs_with_sites(folder):
    lengths = {f"c{number}": 100 for number in range(MOST_CONTIGS + 10)}
    with pytest.raises(UserError, match="65,535 contigs"):
        write_track([sites_on(list(lengths), [30] * len(lengths))], Path("s.bw"), None, lengths)
    assert not list(folder.iterdir())
    few = list(lengths)[::-3300]
    write_track([sites_on(few, range(20))], Path("s.bw"), None, lengths)
    track = pyBigWig.open("s.plus.bw")
    assert list(track.chroms()) == sorted(few)
    assert [track.intervals(contig) for contig in few] == [((at, at + 1, 0.5),) for at in range(20)]


def test_a_bigwig_joins_the_batches_of_a_long_contig():
    positions = np.arange(0, 900_000, 3)
    batches = [sites_on(["z"] * len(part), part) for part in np.array_split(positions, 4)] + [sites_on(["a"], [7])]
    write_track(batches, Path("s.bw"), None, {"z": 10**6, "a": 50})
    track = pyBigWig.open("s.plus.bw")
    assert [start for start, _, _ in track.intervals("z")] == positions.tolist()
    assert track.intervals("a") == ((7, 8, 0.5),)
