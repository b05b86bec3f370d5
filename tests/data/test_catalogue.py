import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from fourmc.data.catalogue import BenchmarkFile, benchmarks, fetch, load_benchmark, main_benchmark
from fourmc.data.library import Library
from fourmc.data.species import FULL_NAMES, canonical_species
from fourmc.errors import UserError
from tests.processes import free_port
from tests.toys import planted_dataset

CONTENT = b">a\nACGT\n" * 100


@pytest.fixture
def address(monkeypatch, folder):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write({"/good": CONTENT, "/corrupt": CONTENT.lower(), "/partial": CONTENT[:50]}[self.path])

    monkeypatch.delenv("FOURMC_MIRROR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def entry(url):
    return BenchmarkFile("set/species", "all", "positive", "all.fa", 100, hashlib.sha256(CONTENT).hexdigest(), url)


def test_a_download_is_cached(address):
    assert fetch(entry(f"{address}/good")).read_bytes() == CONTENT
    assert fetch(entry(f"{address}/corrupt")).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["corrupt", "partial", "offline"])
def test_a_failed_download_says_where_the_file_goes_and_leaves_nothing(address, fault, folder):
    url = f"http://127.0.0.1:{free_port()}/" if fault == "offline" else f"{address}/{fault}"
    with pytest.raises(UserError, match=r"save it as .*benchmarks/set/species/all\.fa"):
        fetch(entry(url))
    assert not [path for path in folder.rglob("*") if path.is_file()]


def test_every_benchmark_has_the_windows_that_the_catalogue_states(mirror):
    for name, files in benchmarks().items():
        dataset = load_benchmark(name)
        in_test = 0 if dataset.published_test is None else dataset.published_test.sum()
        assert len(dataset.examples) == sum(file.windows for file in files)
        assert dataset.examples.positives == sum(file.windows for file in files if file.label == "positive")
        assert in_test == sum(file.windows for file in files if file.part == "test")


def test_labels_and_parts_come_from_the_columns_and_not_the_file_names(folder, monkeypatch):
    files = []
    for part, label, name in (("train", "negative", "test-positive.txt"), ("test", "positive", "a.txt")):
        path = folder / "benchmarks/lv2020/F.vesca" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("C" * 41 + "\n")
        files.append(BenchmarkFile("lv2020/F.vesca", part, label, name, 1, pooch.file_hash(path), ""))
    monkeypatch.setenv("FOURMC_MIRROR", str(folder))
    monkeypatch.setitem(benchmarks(), "lv2020/F.vesca", files)
    dataset = load_benchmark("lv2020/F.vesca")
    assert dataset.examples.labels.tolist() == dataset.published_test.tolist() == [False, True]
    assert "Lv et al. 2020" in dataset.credit
    assert "MethSMRT" not in dataset.credit


def test_every_species_has_a_main_benchmark():
    assert all(main_benchmark(species) in benchmarks() for species in FULL_NAMES)
    assert len(FULL_NAMES) == 11


@pytest.mark.parametrize("spelling", ["C.elegans", "C. elegans", "c_elegans", "Caenorhabditis elegans", "celegans"])
def test_spellings_name_one_species(spelling):
    assert canonical_species(spelling) == "C.elegans"


def test_an_unknown_dataset_lists_the_near_ones(folder):
    with pytest.raises(UserError, match=r"Did you mean li2020/E\.coli"):
        Library(folder).load("li2020/E.colli")


def test_an_import_is_never_overwritten_by_accident(folder):
    Library(folder).add(planted_dataset())
    with pytest.raises(UserError, match="--replace"):
        Library(folder).add(planted_dataset(seed=1))
    assert Library(folder).load("toy").digest == planted_dataset().digest
