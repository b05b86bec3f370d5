"""Copy the headline figures from reports/ into the README, so that none is typed by hand."""

import re

from benchmarks.page import Row, markdown_table, recorded
from tests.processes import ROOT

# By the group and the row of the speed page, since two groups can each have a row of one name.
_HEADLINES = {
    ("scanning", "scan, the E. coli genome"): (
        "Scanning the E. coli genome takes {figure}, {comparison} than the published model."
    ),
    ("scanning", "scan, 100 Mb"): "Scanning 100 million bases is {comparison}.",
    ("training", "train"): "Training one model takes {figure}, which is {comparison}.",
    ("pipeline", "pipeline"): (
        "A whole search of 20 cross-validated trials takes {figure}. One published fit takes {baseline}."
    ),
}
_SHORT_TITLES = (
    "zeng2020-1, by ten-fold cross-validation",
    "zeng2020-1, also trained on other benchmarks",
    "zeng2020-2",
    "li2020",
)


def _accuracy() -> str:
    lines = []
    sections = (ROOT / "reports/accuracy.md").read_text().split("\n## ")[1:]
    for title, section in zip(_SHORT_TITLES, sections, strict=True):
        header, _, *rows = (line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("|"))
        metric = {"mcc": "MCC", "acc": "accuracy"}[header[1].split()[1]]
        lines += [[title, row[0].split("/")[-1], metric, row[1], row[2]] for row in rows]
    return markdown_table(("benchmark", "species or split", "metric", "ours [95% interval]", "best published"), lines)


def _speed() -> str:
    rows = {(name, row["what"]): Row(**row) for name, group in recorded().items() for row in group["rows"]}
    lines = []
    for place, sentence in _HEADLINES.items():
        _, figure, baseline, comparison = rows[place].cells()
        lines.append("- " + sentence.format(figure=figure, comparison=comparison, baseline=baseline.split(": ")[1]))
    return "\n".join(lines)


def refresh() -> None:
    path = ROOT / "README.md"
    tables = {"accuracy": _accuracy, "speed": _speed}
    block = re.compile(r"(<!-- (\w+): written by make bench -->\n).*?(<!-- end -->)", re.DOTALL)
    path.write_text(block.sub(lambda found: f"{found[1]}{tables[found[2]]()}\n{found[3]}", path.read_text()))
