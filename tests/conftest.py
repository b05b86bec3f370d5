import os
from pathlib import Path

import pytest
from hypothesis import settings

import fourmc  # noqa: F401  Turns telemetry off before any test imports MLflow or ONNX Runtime.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mirror():
    """The folder of real benchmarks, genomes and methylomes."""
    if not os.environ.get("FOURMC_MIRROR"):
        pytest.skip("needs the real data: set FOURMC_MIRROR")
    return Path(os.environ["FOURMC_MIRROR"])
