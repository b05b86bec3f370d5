"""Awkward requests to MLflow's own server."""

import re
from pathlib import Path

import psutil
import pytest

import fourmc
from fourmc import workflows
from tests.payloads import WINDOWS, check_rest_contract
from tests.processes import serving_model
from tests.toys import train_quickly

FORMS = (
    lambda cells: {"inputs": cells},
    lambda cells: {"inputs": {"sequence": cells, "id": list(map(str, cells))}},
    lambda cells: {"instances": [{"sequence": cell} for cell in cells]},
    lambda cells: {"dataframe_records": [{"sequence": cell} for cell in cells]},
    lambda cells: {"dataframe_split": {"columns": ["sequence"], "data": [[cell] for cell in cells]}},
)


def peak_megabytes(server):
    statuses = [Path(f"/proc/{each.pid}/status").read_text() for each in psutil.Process(server.pid).children(True)]
    return sum(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses) / 1000


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="reads the peak memory from /proc")
def test_a_long_or_nested_input_costs_only_its_own_record(store):
    train_quickly()
    workflows.promote("simulated")
    with serving_model("models:/fourmc-simulated@champion") as client:

        def scored(payload):
            response = client.post("/invocations", json=payload)
            assert response.status_code == 200, response.text[:500]
            return [record["score"] is not None for record in response.json()["predictions"]]

        check_rest_contract(client, "/invocations", fourmc.load("simulated"))
        before = peak_megabytes(client.process)
        for form in FORMS:
            assert scored(form(WINDOWS * 500 + ["A" * 100_000])) == [True] * 2000 + [False]
            nested = [WINDOWS[0], WINDOWS[:2], {"a": [1]}, [[]], WINDOWS[1]]
            assert scored(form(nested)) == [True, False, False, False, True]
        assert peak_megabytes(client.process) - before < 100
