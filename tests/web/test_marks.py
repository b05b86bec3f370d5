"""A model of adenines, from its import to both servers and the page."""

import re
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest
from playwright.sync_api import expect

import fourmc
from fourmc import workflows
from fourmc.sequence import decode
from fourmc.web.server import create_app
from tests.payloads import WINDOWS
from tests.toys import planted_examples, random_sequence, train_quickly
from tests.web.steps import download, in_thread, submit


def test_windows_centred_on_a_give_a_6ma_model_everywhere(tab, store, cli):
    examples = planted_examples(mark="6mA")
    windows = decode(examples.windows)
    pd.DataFrame({"sequence": windows, "label": examples.labels}).to_csv("windows.csv")
    cli("data", "import", "adenines", "--species", "simulated", "--table", "windows.csv")
    train_quickly(dataset="adenines")
    workflows.promote("simulated:6mA")
    expected = pytest.approx(fourmc.load("simulated:6mA").score(examples.windows[:4]).tolist(), abs=1e-6)

    mlflow.set_tracking_uri(store.workspace.tracking_uri)
    try:
        served = mlflow.pyfunc.load_model("models:/fourmc-simulated-6mA@champion")
    finally:
        mlflow.set_tracking_uri(None)
    *scored, stranger = served.predict(pd.DataFrame({"sequence": [*windows[:4], WINDOWS[0]]}))
    assert [record["score"] for record in scored] == expected
    assert stranger["note"].endswith("needs a 4mC model")

    with in_thread(create_app()) as address:
        for name in ("simulated:6mA", "simulated"):
            reply = tab.request.post(f"{address}/api/models/{name}/invocations", data={"inputs": windows[:4]}).json()
            assert [record["score"] for record in reply["predictions"]] == expected
            assert (reply["provenance"]["species"], reply["provenance"]["mark"]) == ("simulated:6mA", "6mA")
        tab.goto(f"{address}/?model=simulated")
        expect(tab.locator("#model")).to_have_value("simulated:6mA")
        submit(tab, random_sequence(5000))
        expect(tab.locator("#summary")).to_contain_text("adenines are called")
        expect(tab.locator("#sites mark").first).to_have_text("A")
        tab.locator("#sites tbody tr").first.click()
        expect(tab.locator("#logo")).to_be_visible()
        assert not re.search("4mC|cytosine", tab.locator("body").inner_text() + tab.title())
        bed = download(tab, "BED")
        assert "_simulated-6mA_v1_" in bed.suggested_filename
        assert Path(bed.path()).read_text().split("\t")[3] == "6mA"
        submit(tab, "\n".join(WINDOWS))
        expect(tab.locator("#error")).to_contain_text("needs a 4mC model")
