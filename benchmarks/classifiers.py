"""`fourmc train` with each classifier's defaults, on li2020/A.thaliana and on li2020/G.pickeringii, which is a
thirteenth the size. In processor seconds, so the figures hold on a busy machine."""

from collections.abc import Iterator

from benchmarks.page import Row
from benchmarks.timing import command
from fourmc.training.registry import ARCHITECTURES


def measure() -> Iterator[Row]:
    command("data", "audit", "lin2017/E.coli")  # Creates the store.
    for arch in (name for name, place in ARCHITECTURES.items() if place.startswith("classical.classifiers")):
        small, large = (
            command("train", "--dataset", f"li2020/{species}", "--arch", arch, "--no-test").processor_seconds
            for species in ("G.pickeringii", "A.thaliana")
        )
        yield Row(arch, large, "s", ("the small dataset", small), at_most=600, absolute=True)
