"""The page of speed figures. Its rows are kept as JSON, so that one group can be measured again alone."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fourmc.cores import available_cores
from tests.processes import ROOT

RECORD = ROOT / "benchmarks/results.json"
HEADER = ("what", "measured", "baseline", "against the baseline")
_INTRODUCTION = """# Speed

<!-- Written by `make bench`. Do not edit. -->

A command is timed as a whole process, start-up included, and its baseline comes from the same run. The published model
is the DeepDNA4mC recipe in plain Keras. Its scoring rate is the best of three, and its time for a genome is estimated
from that rate. `make bench ONLY=GROUP` runs one group. The groups were measured apart, on shared machines whose speed
varies, so compare seconds only within a group. The ratios depend on the processor too: on an AMD EPYC with AVX-512 and
bfloat16, under Python 3.11, the published fit took 200 s, `train` 14.4 s and the pipeline 149 s.
"""


@dataclass(frozen=True)
class Row:
    what: str
    value: float
    unit: str
    baseline: tuple[str, float] | None = None  # In the same unit.
    # Targets apply to the ratio, or with `absolute` to the value.
    at_least: float | None = None
    at_most: float | None = None
    absolute: bool = False

    @property
    def ratio(self) -> float | None:
        return self.value / self.baseline[1] if self.baseline else None

    def cells(self) -> list[str]:
        compared = ["", ""]
        if self.baseline:
            name, base = self.baseline
            compared = [f"{name}: {self._amount(base)}", self._comparison(self.ratio)]
        return [self.what, self._amount(self.value), *compared]

    def _amount(self, value: float) -> str:
        return f"{_number(value)} {self.unit}"

    def _comparison(self, ratio: float) -> str:
        if self.unit == "s":
            return f"{_number(1 / ratio)} times faster" if ratio < 1 else f"{_number(ratio)} times as long"
        if self.unit.endswith("/s"):
            return f"{_number(ratio)} times faster" if ratio > 1 else f"{_number(1 / ratio)} times slower"
        return f"{_number(ratio)} times"

    def verdict(self) -> str:
        """On its target. The benchmark prints it, and the page leaves it out."""
        bound = self.at_most if self.at_least is None else self.at_least
        if bound is None:
            return ""
        is_of_value = self.absolute or not self.baseline
        judged = self.value if is_of_value else self.ratio
        is_met = judged <= bound if self.at_least is None else judged >= bound
        wanted = self._amount(bound) if is_of_value else self._comparison(bound)
        side = "at most" if self.at_least is None and not wanted.endswith("faster") else "at least"
        return f"{side} {wanted}: {'met' if is_met else 'missed'}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.{4 if 0.9 < value < 1 else 3}g}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def recorded() -> dict[str, Any]:
    return json.loads(RECORD.read_text()) if RECORD.exists() else {}


def record(group: str, method: str, rows: Sequence[Row], order: Sequence[str]) -> None:
    description = Path("/proc/cpuinfo").read_text()
    processor = re.findall(r"model name\s*: (.*)", description)[0]
    bfloat16 = "with" if "avx512_bf16" in description else "without"
    machine = f"Cores used: {available_cores()}, {processor}, {bfloat16} bfloat16."
    groups = recorded() | {group: {"method": f"{method.strip()} {machine}", "rows": list(map(asdict, rows))}}
    groups = {name: groups[name] for name in order if name in groups}
    RECORD.write_text(json.dumps(groups, indent=1, default=float) + "\n")
    parts = [_INTRODUCTION]
    for name, each in groups.items():
        table = markdown_table(HEADER, (Row(**row).cells() for row in each["rows"]))
        parts.append(f"## {name}\n\n{each['method']}\n\n{table}\n")
    (ROOT / "reports/speed.md").write_text("\n".join(parts))
