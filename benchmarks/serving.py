"""A lookup champion of simulated windows on loopback, with the clients on the same cores. The model that does nothing
has the same input signature. Under load, sixteen clients send 1 to 100 windows at a time for a minute, and a tenth of
the requests are bad. The page is driven in Chromium."""

import shutil
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import mlflow
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import fourmc
from benchmarks.inputs import window_texts, write_coli_fasta
from benchmarks.page import Row
from benchmarks.timing import command, scoring_baseline, seconds_of
from fourmc.tracking.library import Library
from tests.processes import FOURMC, serving, serving_model
from tests.toys import planted_dataset

_CHAMPION, _CLIENTS, _SECONDS = "models:/fourmc-simulated@champion", 16, 60
_BAD_BODIES = (b"{", b'{"inputs": []}', b'{"inputs": [null, 12, "ACGT"]}', b'{"other": 1}', b"[]")
_WINDOWS = window_texts(10_000)


def _post(client: httpx.Client, path: str, count: int) -> None:
    client.post(path, json={"inputs": _WINDOWS[:count]}).raise_for_status()


def _under_load(name: str, server: httpx.Client, path: str) -> Iterator[Row]:
    expected, end = fourmc.load("simulated").call(_WINDOWS).scores, time.monotonic() + _SECONDS

    def outcomes(seed: int) -> Iterator[bool]:
        random = np.random.default_rng(seed)
        with httpx.Client(base_url=server.base_url, headers={"Content-Type": "application/json"}) as client:
            while time.monotonic() < end:
                if random.random() < 0.1:
                    yield client.post(path, content=_BAD_BODIES[random.integers(len(_BAD_BODIES))]).status_code == 400
                    continue
                rows = random.integers(len(_WINDOWS), size=random.integers(1, 101))
                reply = client.post(path, json={"inputs": [_WINDOWS[row] for row in rows]})
                scores = [each["score"] for each in reply.json()["predictions"]] if reply.is_success else np.nan
                yield np.allclose(scores, expected[rows], rtol=0, atol=1e-6)

    def megabytes_after(seconds: float) -> float:
        time.sleep(seconds)
        root = psutil.Process(server.process.pid)
        return sum(each.memory_info().rss for each in (root, *root.children(recursive=True))) / 1e6

    with ThreadPoolExecutor(_CLIENTS) as pool:
        clients = pool.map(list, map(outcomes, range(_CLIENTS)))
        early, late = megabytes_after(10), megabytes_after(_SECONDS - 11)
        right = np.concatenate(list(clients))
    yield Row(f"{name} under load", len(right) / _SECONDS, "requests/s")
    yield Row("wrong scores or statuses", (~right).sum(), "replies", at_most=0)
    yield Row("memory at the end", late, "MB", ("after 10 s", early), at_most=1.05)


def _upload_seconds(server: httpx.Client) -> float:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(str(server.base_url))
        page.get_by_label("Model").select_option("E.coli")
        page.get_by_label("choose a file").set_input_files(write_coli_fasta())
        start = time.perf_counter()
        page.get_by_role("button", name="Find sites").click()
        page.locator("#sites tbody tr").first.wait_for()
        return time.perf_counter() - start


def measure() -> Iterator[Row]:
    Library().add(planted_dataset())
    command("train", "--dataset", "toy", "--arch", "lookup", "--set", "windows=1000")
    command("promote", "--species", "simulated")
    signature = mlflow.models.ModelSignature(mlflow.models.get_model_info(_CHAMPION).signature.inputs)
    source = str(Path(__file__).with_name("nothing.py"))
    mlflow.pyfunc.save_model("nothing", python_model=source, signature=signature, pip_requirements=[])
    baseline = scoring_baseline()

    def batches(name: str, server: httpx.Client, path: str) -> Iterator[Row]:
        for count, target in ((1000, None), (10_000, 10)):
            rate = count / seconds_of(partial(_post, server, path, count), 15)
            yield Row(f"{name}, batches of {count:,}", rate, "windows/s", baseline, target)
        yield from _under_load(name, server, path)

    with serving_model(_CHAMPION) as ours, serving_model("nothing") as idle:
        # In turns, so that a change in the machine's speed falls on both.
        turns = [[seconds_of(partial(_post, each, "/invocations", 1), 50) for each in (ours, idle)] for _ in range(9)]
        one, none = (1000 * statistics.median(column) for column in zip(*turns, strict=True))
        yield Row("mlflow models serve, one window", one, "ms", ("a model that does nothing", none), at_most=1.3)
        yield from batches("mlflow models serve", ours, "/invocations")
    with serving(*FOURMC, "web") as web:
        yield Row("the page, from uploading the E. coli genome to results", _upload_seconds(web), "s", at_most=5)
        yield from batches("fourmc web", web, "/api/models/simulated/invocations")
