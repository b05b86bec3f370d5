"""Measure what a search gains and whether its sampler matters, and rewrite reports/search.md.

Run it in a folder that can hold a workspace. The figures are kept as JSON, so each part can be measured again alone.
"""

import json
from typing import Annotated, Any

import numpy as np
import typer

import fourmc
from benchmarks.page import markdown_table
from fourmc import workflows
from fourmc.data.catalogue import load_benchmark
from fourmc.data.partition import partition
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.metrics import Ranking, interval, resamples
from fourmc.reporting.plot import PALETTE, Plot, styled
from fourmc.training.neural.convnet import ConvnetSettings
from tests.processes import ROOT

DATASETS = (
    "lin2017/A.thaliana",
    "lin2017/D.melanogaster",
    "li2020/E.coli",
    "li2020/G.pickeringii",
    "zeng2020-1/C.elegans",
)
SAMPLERS, SEEDS, SMALL_DATASET = ("tpe", "hyperopt", "random"), (0, 1, 2), "lin2017/E.coli"
_RECORD = ROOT / "benchmarks/search.json"
_PLOT = "figures/samplers.png"
_T_FOR_THREE_SEEDS = 4.303


def measure_gain(dataset: str) -> dict[str, Any]:
    single = workflows.train(dataset, test=False)
    loop = workflows.pipeline(dataset=dataset, family=("svm", "gradient-boosting"))
    test = partition(load_benchmark(dataset)).test
    models = {"train": single.model, "ensemble": loop.teacher, "student": loop.student}
    rankings = {name: Ranking(test.labels, fourmc.load(uri).score(test.windows)) for name, uri in models.items()}
    draws = list(resamples(test.labels, held_out_groups(test, "overlap-aware")))
    drawn = {name: np.array([each.metric("auc", weights) for weights in draws]) for name, each in rankings.items()}
    return {
        "windows": len(test),
        "auc": {name: each.metric("auc") for name, each in rankings.items()},
        "lead": {name: interval(drawn[name] - drawn["train"]) for name in ("ensemble", "student")},
    }


def measure_sampler(sampler: Any, seed: int) -> dict[str, list[float]]:
    trials = workflows.search(SMALL_DATASET, sampler=sampler, seed=seed).trials
    scores = [trial.score or 0 for trial in trials]
    seconds = np.cumsum([trial.seconds for trial in trials])
    return {"seconds": seconds.round(1).tolist(), "best": np.maximum.accumulate(scores).round(5).tolist()}


def _gain_section(gains: dict[str, Any]) -> str:
    rows, saved = [], {"ensemble": [], "student": []}
    for dataset in (each for each in DATASETS if each in gains):
        auc, lead = gains[dataset]["auc"], gains[dataset]["lead"]
        row = [dataset, f"{gains[dataset]['windows']:,}", f"{auc['train']:.4f}"]
        for name, shares in saved.items():
            shares.append((auc[name] - auc["train"]) / (1 - auc["train"]))
            row += [f"{auc[name]:.4f}", "[{:+.4f}, {:+.4f}]".format(*lead[name]), f"{shares[-1]:.0%}"]
        rows.append(row)
    header = ["dataset", "test windows", "train"] + [
        each for name in saved for each in (name, "its lead", "less error")
    ]
    ensemble, student = (float(np.mean(shares)) for shares in saved.values())
    return f"""## What the pipeline gains

The table compares the test AUC of one default `fourmc train` with that of the default pipeline's ensemble and student.
Each uses only the dataset's own windows, with seed 0, and the splits keep overlapping windows apart. A lead is a paired
95% interval over `train`, and the error is 1 - AUC.

{markdown_table(header, rows)}

On average the ensemble has {ensemble:.0%} less error than `train`, and the student {student:.0%} less. The intervals
leave out the variation between fits, and on the small test parts they are wider than the gain. The design was
settled on validation and out-of-fold windows.
"""


@styled
def _plot(searches: dict[str, Any]) -> Plot:
    plot = Plot.new("samplers", "", 3.6, 3.2)
    for axes, seed in zip(plot.panels(len(SEEDS), sharey=True), SEEDS, strict=True):
        for sampler, colour in zip(SAMPLERS, PALETTE, strict=False):
            found = searches[f"{sampler} {seed}"]
            axes.step(found["seconds"], found["best"], where="post", color=colour, label=sampler, alpha=0.8)
        axes.set(title=f"Seed {seed}", xlabel="Processor seconds", ylabel="Best score so far")
    axes.legend(loc="lower right")
    return plot


def _sampler_section(searches: dict[str, Any]) -> str:
    def final(sampler: str, figure: str) -> np.ndarray:
        return np.array([searches[f"{sampler} {seed}"][figure][-1] for seed in SEEDS])

    rows, beyond_noise = [], []
    for sampler in SAMPLERS:
        leads = final(sampler, "best") - final("random", "best")
        margin = _T_FOR_THREE_SEEDS * leads.std(ddof=1) / np.sqrt(len(SEEDS))
        lead = "" if sampler == "random" else f"{leads.mean():+.4f} ± {margin:.4f}"
        scores = ", ".join(f"{score:.4f}" for score in final(sampler, "best"))
        rows.append([sampler, scores, lead, f"{final(sampler, 'seconds').mean():.0f}"])
        if abs(leads.mean()) > margin:
            beyond_noise.append(sampler)
    verdict = "At this size the sampler does not matter: neither TPE differs from random search beyond the noise."
    if beyond_noise:
        verdict = f"The sampler matters here: {' and '.join(beyond_noise)} differs from random search beyond the noise."
    starts = 1 + len(ConvnetSettings.starts)
    unbeaten = sum(found["best"][starts - 1] == found["best"][-1] for found in searches.values())
    _plot(searches).save(ROOT / "reports" / _PLOT)
    header = ["sampler", "best score, by seed", "lead over random", "processor seconds"]
    return f"""## Whether the sampler matters

Each line is a default search of 20 trials on {SMALL_DATASET}. A seed sets the folds, the fits and the draws.
The score is the AUC of the out-of-fold and validation windows, so the best of many is a little optimistic,
for every sampler alike.

![The best score against processor time, for three samplers and three seeds]({_PLOT})

{markdown_table(header, rows)}

A lead is the mean over the seeds, with its 95% t interval. {verdict}
Every search begins with the same {starts} settings, and in {unbeaten} of the {len(searches)} no later trial beat them.
"""


def main(
    parts: Annotated[list[str] | None, typer.Argument(help="Datasets, `samplers`, or `page` alone.")] = None,
) -> None:
    for part in parts or [*DATASETS, "samplers"]:
        if part == "samplers":
            found = {f"{sampler} {seed}": measure_sampler(sampler, seed) for seed in SEEDS for sampler in SAMPLERS}
            _keep("samplers", found)
        elif part != "page":
            _keep("gains", {part: measure_gain(part)})
    record = json.loads(_RECORD.read_text())
    sections = [_gain_section(record["gains"])] if "gains" in record else []
    sections += [_sampler_section(record["samplers"])] if "samplers" in record else []
    notice = "<!-- Written by `python -m benchmarks.searching`. Do not edit. -->"
    (ROOT / "reports/search.md").write_text("\n".join([f"# The search\n\n{notice}\n", *sections]))


def _keep(section: str, found: dict[str, Any]) -> None:
    record = json.loads(_RECORD.read_text()) if _RECORD.exists() else {}
    record[section] = record.get(section, {}) | found
    _RECORD.write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    typer.run(main)
