"""Copy the headline figures from reports/ into the README, so that none is typed by hand."""

import re

from benchmarks.page import HEADER, markdown_table, recorded
from tests.processes import ROOT

_HEADLINES = ("scan, 100 Mb", "scan, the E. coli genome", "predict, 1,000,000 windows", "train", "train, fast setting")
_SHORT_TITLES = ("zeng2020-1, 10-fold CV", "zeng2020-1, pooled", "zeng2020-2", "li2020")


def _accuracy() -> str:
    lines = []
    sections = (ROOT / "reports/accuracy.md").read_text().split("\n## ")[1:]
    for title, section in zip(_SHORT_TITLES, sections, strict=True):
        header, _, *rows = (line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("|"))
        metric = {"mcc": "MCC", "acc": "accuracy"}[header[1].split()[1]]
        lines += [[title, row[0].split("/")[-1], metric, row[1], row[2]] for row in rows]
    return markdown_table(("benchmark", "row", "figure", "ours [95% interval]", "best published"), lines)


def _speed() -> str:
    rows = (row[:-1] for group in recorded().values() for row in group["rows"] if row[0] in _HEADLINES)
    return markdown_table(HEADER[:-1], rows)


def refresh() -> None:
    path = ROOT / "README.md"
    tables = {"accuracy": _accuracy, "speed": _speed}
    block = re.compile(r"(<!-- (\w+): written by make bench -->\n).*?(<!-- end -->)", re.DOTALL)
    path.write_text(block.sub(lambda found: f"{found[1]}{tables[found[2]]()}\n{found[3]}", path.read_text()))
