"""What a process takes, and the yardstick."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from tests.processes import FOURMC, environment, run

PUBLISHED = "published model"  # The yardstick, as the speed page calls it.
_SAMPLES_BETWEEN_SEARCHES = 50  # Finding a process's children is slow.


@dataclass(frozen=True)
class Usage:
    seconds: float
    processor_seconds: float
    megabytes: float  # The peak, with its workers'.
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def timed(*command: object, on_line: Callable[[str, float], None] = lambda _line, _megabytes: None) -> Usage:
    """`on_line` gets each line of standard error, with the memory in use when it came."""
    sizes, lines = [0.0], []

    def watch() -> None:
        # The system's own peak would include that of the parent, from before the new program was loaded.
        children: list[psutil.Process] = []
        with suppress(psutil.NoSuchProcess):
            while process.is_running():
                sizes.append(_megabytes([process, *children]))
                time.sleep(0.02)
                if len(sizes) % _SAMPLES_BETWEEN_SEARCHES == 0:
                    children = process.children(recursive=True)

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.PIPE, env=environment())
        threading.Thread(target=watch, daemon=True).start()
        for line in process.stderr:
            lines.append(line.decode())
            on_line(lines[-1], sizes[-1])
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{command} failed:\n{''.join(lines[-20:])}")
        output.seek(0)
        return Usage(seconds, used.ru_utime + used.ru_stime, max(sizes), output.read())


def _megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def command(*arguments: object, repeats: int = 1) -> Usage:
    """Of several runs of `fourmc`, the one with the median time."""
    return sorted((timed(*FOURMC, *arguments) for _ in range(repeats)), key=lambda each: each.seconds)[repeats // 2]


def seconds_of(call: Callable[[], object], repeats: int = 3) -> float:
    """The median."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        timings.append(time.perf_counter() - start)
    return statistics.median(timings)


def yardstick(*arguments: str) -> dict[str, float]:
    """`FOURMC_YARDSTICK` can name another script with the same arguments."""
    script = os.environ.get("FOURMC_YARDSTICK") or Path(__file__).with_name("published.py")
    return json.loads(run(sys.executable, script, *arguments).stdout)


@cache
def training_baseline() -> dict[str, float]:
    return yardstick("train", "C.elegans")


@cache
def scoring_baseline() -> tuple[str, float]:
    """Its rate varies by half from one minute to the next, and a slow one would flatter every ratio."""
    return PUBLISHED, max(yardstick("score")["windows_per_second"] for _ in range(3))
