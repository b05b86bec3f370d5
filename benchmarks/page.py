"""The page of speed figures. Its rows are kept as JSON, so that one group can be measured again alone."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fourmc.cores import available_cores
from tests.processes import ROOT

RECORD = ROOT / "benchmarks/results.json"
HEADER = ("what", "measured", "baseline", "ratio", "target")
_INTRODUCTION = """# Speed

<!-- Written by `make bench`. Do not edit. -->

A command is timed as a whole process, start-up included. The yardstick is the published DeepDNA4mC recipe in plain
Keras, and its scoring rate is the best of three. A ratio is the figure over its baseline, which comes from the same
run. `make bench ONLY=GROUP` runs one group.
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

    def cells(self) -> list[str]:
        name, base = self.baseline or ("", 0)
        judged = self.value if self.absolute or not base else self.value / base
        unit, target = self.unit if self.absolute or not base else "times", ""
        if self.at_least is not None:
            target = f"at least {_number(self.at_least)} {unit}: {'met' if judged >= self.at_least else 'missed'}"
        if self.at_most is not None:
            target = f"at most {_number(self.at_most)} {unit}: {'met' if judged <= self.at_most else 'missed'}"
        compared = [f"{name}: {_number(base)} {self.unit}", _number(self.value / base)] if base else ["", ""]
        return [self.what, f"{_number(self.value)} {self.unit}", *compared, target]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.{4 if 0.9 < value < 1 else 3}g}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def recorded() -> dict[str, Any]:
    return json.loads(RECORD.read_text()) if RECORD.exists() else {}


def record(group: str, method: str, rows: Sequence[Row], order: Sequence[str]) -> None:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    machine = f"Cores used: {available_cores()}, {processor}."
    groups = recorded() | {group: {"method": f"{method.strip()} {machine}", "rows": [row.cells() for row in rows]}}
    groups = {name: groups[name] for name in order if name in groups}
    RECORD.write_text(json.dumps(groups, indent=1) + "\n")
    parts = [
        f"## {name}\n\n{each['method']}\n\n{markdown_table(HEADER, each['rows'])}\n" for name, each in groups.items()
    ]
    (ROOT / "reports/speed.md").write_text("\n".join([_INTRODUCTION, *parts]))
