import gzip
import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from fourmc.data.catalogue import BenchmarkFile, benchmarks, fetch, load_benchmark, main_benchmark, species_of
from fourmc.data.genomes import genome_files, load_genome_sample
from fourmc.data.species import FULL_NAMES, Target, canonical_species
from fourmc.errors import UserError
from fourmc.sequence import FLANK, A, C, encode
from fourmc.tracking.library import Library
from tests.processes import free_port
from tests.toys import planted_dataset, random_sequence

CONTENT = b">a\nACGT\n" * 100
GENOME = f">I\n{random_sequence(100_000)}\n".encode()
PAGES = {
    "/good": CONTENT,
    "/corrupt": CONTENT.lower(),
    "/partial": CONTENT[:50],
    "/genome": GENOME,
    "/login": b"<html>Sign in to use this network.</html>",
    "/half": gzip.compress(GENOME)[:9000],
}


@pytest.fixture
def address(monkeypatch, folder):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT if self.path == "/partial" else PAGES[self.path])))
            self.end_headers()
            self.wfile.write(PAGES[self.path])

    monkeypatch.delenv("FOURMC_MIRROR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def entry(url):
    return BenchmarkFile("set/species", "all", "all.fa", 100, 0, hashlib.sha256(CONTENT).hexdigest(), url)


def test_a_download_is_cached(address):
    assert fetch(entry(f"{address}/good")).read_bytes() == CONTENT
    assert fetch(entry(f"{address}/corrupt")).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["corrupt", "partial", "offline"])
def test_a_failed_download_says_where_the_file_goes_and_leaves_nothing(address, fault, folder):
    url = f"http://127.0.0.1:{free_port()}/" if fault == "offline" else f"{address}/{fault}"
    with pytest.raises(UserError, match=r"save it as .*benchmarks/set/species/all\.fa"):
        fetch(entry(url))
    assert not [path for path in folder.rglob("*") if path.is_file()]


def serve_genome(monkeypatch, url):
    checksum = hashlib.sha256(encode(GENOME.split()[1]).data).hexdigest()
    monkeypatch.setitem(genome_files(), "E.coli", replace(genome_files()["E.coli"], sequence_sha256=checksum, url=url))


@pytest.mark.parametrize("fault", ["login", "half", "good"])
def test_a_failed_genome_download_is_not_kept(address, monkeypatch, folder, fault):
    serve_genome(monkeypatch, f"{address}/{fault}")
    with pytest.raises(UserError, match="Could not download"):
        load_genome_sample("E.coli")
    assert not [path for path in folder.rglob("*") if path.is_file()]
    serve_genome(monkeypatch, f"{address}/genome")
    assert len(load_genome_sample("E.coli").test) == 4


def test_a_wrong_genome_in_the_cache_is_downloaded_again(address, monkeypatch, folder):
    serve_genome(monkeypatch, f"{address}/genome")
    cached = folder / "fourmc/genomes" / genome_files()["E.coli"].file
    cached.parent.mkdir(parents=True)
    cached.write_bytes(PAGES["/login"])
    assert len(load_genome_sample("E.coli").test) == 4
    assert cached.read_bytes() == GENOME


def test_every_benchmark_has_the_windows_that_the_catalogue_states(mirror):
    for name, files in benchmarks().items():
        dataset = load_benchmark(name)
        in_test = 0 if dataset.published_test is None else dataset.published_test.sum()
        assert len(dataset.examples) == sum(file.windows for file in files)
        assert dataset.examples.positives == sum(file.positives for file in files)
        assert (dataset.examples.windows[:, FLANK] == (A if "6mA" in name else C)).all()
        assert in_test == sum(file.windows for file in files if file.part == "test")


def test_labels_and_parts_come_from_the_columns_and_not_the_file_names(folder, monkeypatch):
    files = []
    for part, counts, name in (("train", (0, 1), "test-positive.txt"), ("test", (1, 0), "a.txt")):
        path = folder / "benchmarks/lv2020/F.vesca" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("C" * 41 + "\n")
        files.append(BenchmarkFile("lv2020/F.vesca", part, name, *counts, pooch.file_hash(path), ""))
    monkeypatch.setenv("FOURMC_MIRROR", str(folder))
    monkeypatch.setitem(benchmarks(), "lv2020/F.vesca", files)
    dataset = load_benchmark("lv2020/F.vesca")
    assert dataset.examples.labels.tolist() == dataset.published_test.tolist() == [False, True]
    assert "Lv et al. 2020" in dataset.credit
    assert "MethSMRT" not in dataset.credit


@pytest.mark.parametrize(
    ("target", "benchmark"),
    [
        ("Arabidopsis thaliana", "zeng2020-1/A.thaliana"),
        ("A.thaliana:m6A", "lv2020-6mA/A.thaliana"),
        ("Rosa chinensis", "hasan2020/R.chinensis"),
        ("T.thermophila", "lv2020-6mA/T.thermophila"),
        ("Mus musculus:h", "lv2020-5hmC/M.musculus"),
    ],
)
def test_a_bare_species_means_4mc_or_its_only_mark(target, benchmark):
    assert main_benchmark(target) == benchmark


@pytest.mark.parametrize(("target", "choices"), [("H.sapiens", "5hmC or H.sapiens:6mA"), ("E.coli:6mA", "E.coli:4mC")])
def test_a_mark_without_a_benchmark_lists_those_with_one(target, choices):
    with pytest.raises(UserError, match=f"Choose .*{choices}"):
        main_benchmark(target)


def test_every_species_of_the_catalogue_has_a_full_name():
    assert {species_of(name) for name in benchmarks()} == set(FULL_NAMES)


@pytest.mark.parametrize(
    ("text", "mark", "name", "slug"),
    [
        ("Escherichia coli", None, "E.coli", "E.coli"),
        ("E. coli:m4C", "4mC", "E.coli", "E.coli"),
        ("ecoli: a", "6mA", "E.coli:6mA", "E.coli-6mA"),
        ("Homo sapiens:5hmc", "5hmC", "Homo_sapiens:5hmC", "Homo_sapiens-5hmC"),
    ],
)
def test_a_target_has_one_spelling(text, mark, name, slug):
    target = Target.parse(text)
    assert (target.mark, str(target), target.slug) == (mark, name, slug)


@pytest.mark.parametrize("text", ["E.coli:", "E.coli:../x", "E.coli:4mC,6mA"])
def test_a_target_names_one_mark(text):
    with pytest.raises(UserError, match="does not name one mark"):
        Target.parse(text)


@pytest.mark.parametrize("spelling", ["C.elegans", "C. elegans", "c_elegans", "Caenorhabditis elegans", "celegans"])
def test_spellings_name_one_species(spelling):
    assert canonical_species(spelling) == "C.elegans"


def test_an_unknown_dataset_lists_the_near_ones(folder):
    with pytest.raises(UserError, match=r"Did you mean li2020/E\.coli"):
        Library().load("li2020/E.colli")


def test_an_import_is_never_overwritten_by_accident(folder):
    Library().add(planted_dataset())
    with pytest.raises(UserError, match="--replace"):
        Library().add(planted_dataset(seed=1))
    assert Library().load("toy").digest == planted_dataset().digest
