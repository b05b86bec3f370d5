"""Copy the headline figures from reports/ into the README, so that none is typed by hand."""

import re
from typing import NamedTuple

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
        "A whole search of 20 trials, with pruning, takes {figure}. One published fit takes {baseline}."
    ),
}


class Rival(NamedTuple):
    """A published figure, and where in reports/ ours is."""

    benchmark: str
    page: str
    row: str
    column: str
    figure: float
    source: str


_RIVALS = (
    Rival("4mC, C. elegans, zeng2020-1", "accuracy", "zeng2020-1/C.elegans", "cv mcc", 0.789, "DeepDNA4mC"),
    Rival(
        "4mC, C. elegans, zeng2020-2",
        "accuracy",
        "the paper's split",
        "test mcc",
        0.861,
        "4mCNLP-Deep (PMC7794489), by cross-validation",
    ),
    Rival("4mC, E. coli, li2020", "shipped", "E.coli", "test acc", 0.925, "EnDeep4mC's repository"),
    Rival("4mC, mouse, manavalan2019", "shipped", "M.musculus", "test acc", 0.875, "4mCPred-CNN"),
    Rival("6mA, human, lv2020-6mA", "shipped", "H.sapiens:6mA", "test auc", 0.966, "A public rerun of iDNA-ABF"),
)
_MODELS = {"accuracy": "An ensemble", "shipped": "The shipped model"}
_METRICS = {
    "cv mcc": "Cross-validated MCC",
    "test mcc": "Test MCC",
    "test acc": "Test accuracy",
    "test auc": "Test AUC",
}


def _ours(rival: Rival) -> str:
    page = (ROOT / "reports" / f"{rival.page}.md").read_text()
    for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE):
        header, _, *rows = (line[2:-2].split(" | ") for line in table.splitlines())
        for row in rows:
            if row[0] == rival.row and rival.column in header:
                return row[header.index(rival.column)]
    raise LookupError(rival)


def _accuracy() -> str:
    lines = [
        [each.benchmark, _METRICS[each.column], _MODELS[each.page], _ours(each), f"{each.figure:.3f}", each.source]
        for each in _RIVALS
    ]
    return markdown_table(("Benchmark", "Metric", "Our model", "Ours [95% interval]", "Published", "Source"), lines)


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
