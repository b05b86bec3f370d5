"""Measure what the default pipeline gains and whether its sampler matters, and rewrite reports/search.md.

Run it in a folder that can hold a workspace. The figures are kept as JSON, so each part can be measured again alone.
The baseline is fourmc 0.2.0, so `--released` must name a checkout of the commit 59e5ae7, and its requirement
gb-io must be installed.
"""

import itertools
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import fourmc
from benchmarks.page import markdown_table
from fourmc import workflows
from fourmc.commands.search import run_study
from fourmc.data.dataset import Dataset
from fourmc.data.partition import development_and_test, partition
from fourmc.data.seen import seen_by_base
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.paired import lead
from fourmc.options import BASE, PipelineConfig, SearchConfig, SpaceConfig, TrainingConfig
from fourmc.reporting.plot import PALETTE, Plot, styled
from fourmc.search.definition import Request
from fourmc.sequence import decode
from fourmc.tracking.registry import resolve_uri
from fourmc.tracking.session import open_session
from fourmc.tracking.store import Store
from fourmc.training.fine_tuning import base_file
from tests.processes import FOURMC, ROOT, environment, run

ROSE, SMALL_ROSE, YEAST = "hasan2020/R.chinensis", "rose-1000", "yeast"
NEW_SPECIES = {SMALL_ROSE: "R. chinensis, a sample", ROSE: "R. chinensis", YEAST: "S. cerevisiae (lv2020)"}
KNOWN = (
    "lin2017/A.thaliana",
    "lin2017/D.melanogaster",
    "li2020/E.coli",
    "li2020/G.pickeringii",
    "zeng2020-1/C.elegans",
)
# Commands of 0.2.0, each with the key that names its model. These families learn from the dataset's windows alone.
_RELEASED = {
    "train": (("--no-test",), "model"),
    "pipeline": (("--family=svm", "--family=gradient-boosting"), "teacher"),
}
SAMPLERS, SEEDS = ("tpe", "random"), (0, 1, 2)
_SAMPLED_WINDOWS = 1125  # A ninth of them become the validation part.
_RECORD = ROOT / "benchmarks/search.json"
_PLOT = "figures/samplers.png"
_T_FOR_THREE_SEEDS = 4.303


def load(name: str) -> Dataset:
    """The sample and yeast get species of their own, so that no model of other data competes with theirs."""
    library = Store.open().library
    if name == YEAST and name not in library:
        library.add(replace(library.load("lv2020/S.cerevisiae"), name=name, species="new-yeast"))
    if name == SMALL_ROSE and name not in library:
        whole = library.load(ROSE)
        development, test = development_and_test(whole, "overlap-aware")
        rows = np.concatenate([np.sort(np.random.default_rng(0).permutation(development)[:_SAMPLED_WINDOWS]), test])
        sample = {"examples": whole.examples[rows], "published_test": np.isin(rows, test)}
        library.add(replace(whole, name=name, species="rose-sample", **sample))
    return library.load(name)


def released_model(dataset: Dataset, checkout: Path, command: str) -> str:
    """The bundle of one of 0.2.0's commands, from a workspace of its own."""
    folder = Path("released", command, dataset.name).resolve()
    if not (folder / "bundle").exists():
        folder.mkdir(parents=True, exist_ok=True)
        store = f"sqlite:///{folder}/mlflow.db"
        options = {"cwd": folder, "env": environment(PYTHONPATH=str(checkout), MLFLOW_TRACKING_URI=store)}
        name = dataset.name
        if name in NEW_SPECIES:
            examples, split = dataset.examples, np.where(dataset.published_test, "test", "train")
            table = pd.DataFrame({"sequence": decode(examples.windows), "label": examples.labels, "split": split})
            table.to_csv(folder / "windows.csv", index=False)
            run(*FOURMC, "data", "import", name := "new", "--species=new", "--table=windows.csv", **options)
        arguments, key = _RELEASED[command]
        fitted = json.loads(run(*FOURMC, command, "--dataset", name, *arguments, "--json", **options).stdout)
        run(*FOURMC, "export", "--model", fitted[key], "-o", "bundle", **options)
    return str(folder / "bundle")


def measure_gain(name: str, checkout: Path, base: str) -> dict[str, Any]:
    dataset = load(name)
    parts, result = partition(dataset), workflows.pipeline(dataset=name, base=base)
    store, test = Store.open(), parts.test
    if fourmc.load(result.teacher).card.lineage:
        test = test[~seen_by_base(base_file(base).parent).overlaps(test.windows)]
    groups = held_out_groups(test, "overlap-aware")

    def paired(model: str, command: str) -> dict[str, Any]:
        theirs = fourmc.load(released_model(dataset, checkout, command)).score(test.windows)
        return lead(test.labels, fourmc.load(model).score(test.windows), theirs, groups, "auc").model_dump()

    models = {"teacher": result.teacher, "student": result.student}
    leads = {role: paired(uri, "train") for role, uri in models.items()}
    if name in KNOWN:
        leads["over_ensemble"] = paired(result.teacher, "pipeline")
    trials = store.read_json(result.search_run_id, "result.json")["trials"]
    return {
        "train": len(parts.train),
        "test": len(test),
        "leads": leads,
        "trials": Counter(trial["arch"] for trial in trials),
        "in_champion": [trials[number - 1]["arch"] for number in result.champion_trials],
        "champion": next((role for role, uri in models.items() if _is_same(store, uri, result.model)), None),
    }


def _is_same(store: Store, first: str, second: str) -> bool:
    return resolve_uri(store, first) == resolve_uri(store, second)


def measure_sampler(sampler: Any, seed: int) -> dict[str, Any]:
    """This is a pipeline's study. With TPE and seed 0 it is the one that `measure_gain` has run."""
    parts, config = partition(load(SMALL_ROSE)), SearchConfig(sampler=sampler)
    with open_session(jobs=None) as session:
        request = Request(parts, SpaceConfig(), TrainingConfig(seed=seed), config, PipelineConfig.family)
        trials = run_study(session, request).trials
    scores = [trial.score or 0 for trial in trials]
    return {
        "seconds": np.cumsum([trial.seconds for trial in trials]).round(1).tolist(),
        "best": np.maximum.accumulate(scores).round(5).tolist(),
        "trials": Counter(trial.arch for trial in trials),
    }


def _less_error(found: dict[str, Any]) -> float:
    return (found["value"] - found["other"]) / (1 - found["other"])


def _cells(found: dict[str, Any]) -> list[str]:
    return [f"{found['value']:.4f}", "[{:+.4f}, {:+.4f}]".format(*found["interval"]), f"{_less_error(found):.0%}"]


def _counted(families: dict[str, int]) -> str:
    return ", ".join(f"{count} {family}" for family, count in Counter(families).most_common())


def _new_species_section(gains: dict[str, Any]) -> str:
    found = {title: gains[name] for name, title in NEW_SPECIES.items()}
    champions = {title: each["leads"][each["champion"]] for title, each in found.items()}
    rows = [
        [
            title,
            f"{each['train']:,} and {each['test']:,}",
            f"{champions[title]['other']:.4f}",
            *_cells(champions[title]),
            *_cells(each["leads"]["teacher"]),
        ]
        for title, each in found.items()
    ]
    header = ["dataset", "training and test windows", "0.2.0's train"]
    header += [each for role in ("champion", "teacher") for each in (role, "its lead", "less error")]
    origins = [
        [title, _counted(each["trials"]), each["champion"], _counted(each["in_champion"])]
        for title, each in found.items()
    ]
    champion = np.mean([_less_error(each) for each in champions.values()])
    teacher = np.mean([_less_error(each["leads"]["teacher"]) for each in found.values()])
    return f"""## On a new species

The shipped base has never seen the rose's 4mC. For yeast, `--base` names a small base that was fitted without it. Test
windows that overlap the base's training are left out for all models.

{markdown_table(header, rows)}

On average the champion has {champion:.0%} less error than 0.2.0's `train`, and its teacher {teacher:.0%} less.

{markdown_table(["dataset", "trials", "the champion is the", "trials in it"], origins)}
"""


def _known_section(gains: dict[str, Any]) -> str:
    rows, ensembles = [], []
    for name in KNOWN:
        teacher, student, over_ensemble = (
            gains[name]["leads"][role] for role in ("teacher", "student", "over_ensemble")
        )
        rows.append([name, f"{gains[name]['test']:,}", f"{teacher['other']:.4f}", *_cells(teacher), *_cells(student)])
        ensembles.append([name, f"{over_ensemble['other']:.4f}", *_cells(over_ensemble)])
    header = ["dataset", "test windows", "0.2.0's train"]
    header += [each for role in ("teacher", "student") for each in (role, "its lead", "less error")]
    teacher, student = (
        np.mean([_less_error(gains[name]["leads"][role]) for name in KNOWN]) for role in ("teacher", "student")
    )
    return f"""## On benchmarks that the base knows

Here the base takes no part, so these models have learnt from the dataset's own windows alone.

{markdown_table(header, rows)}

On average the teacher has {teacher:.0%} less error than 0.2.0's `train`, and the student {student:.0%} less.

The next table pairs the same teachers with the ensembles of 0.2.0's pipeline, which was run without its base.

{markdown_table(["dataset", "0.2.0's ensemble", "teacher", "its lead", "less error"], ensembles)}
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
    runs = {sampler: [searches[f"{sampler} {seed}"] for seed in SEEDS] for sampler in SAMPLERS}
    best = {sampler: np.array([each["best"][-1] for each in found]) for sampler, found in runs.items()}
    rows = [
        [
            sampler,
            ", ".join(f"{score:.4f}" for score in best[sampler]),
            _counted(sum((Counter(each["trials"]) for each in found), Counter())),
            f"{np.mean([each['seconds'][-1] for each in found]):.0f}",
        ]
        for sampler, found in runs.items()
    ]
    leads = best["tpe"] - best["random"]
    margin = _T_FOR_THREE_SEEDS * leads.std(ddof=1) / np.sqrt(len(SEEDS))
    verdict = "TPE does not differ from random search beyond the noise"
    if abs(leads.mean()) > margin:
        verdict = f"TPE is {'better' if leads.mean() > 0 else 'worse'} than random search beyond the noise"
    _plot(searches).save(ROOT / "reports" / _PLOT)
    return f"""## Whether the sampler matters

Each line is the default pipeline's study of 20 trials, on the sample of R. chinensis. A seed sets the folds, the fits
and the draws. The score is the AUC of the out-of-fold and validation windows, so the best of many is a little
optimistic, for both samplers alike.

![The best score against processor time, for two samplers and three seeds]({_PLOT})

{markdown_table(["sampler", "best score, by seed", "trials of the three seeds", "processor seconds"], rows)}

TPE's mean lead is {leads.mean():+.4f} ± {margin:.4f}, as a 95% t interval over the seeds. So {verdict}.
"""


_INTRODUCTION = """# The search

<!-- Written by `python -m benchmarks.searching`. Do not edit. -->

The tables compare the test AUC of the default pipeline's models with that of one default `fourmc train` of release
0.2.0. The seed is 0, and the splits keep overlapping windows apart. A lead is a paired 95% interval over that `train`,
and the error is 1 - AUC. The intervals leave out the variation between fits. The design was settled on validation and
out-of-fold windows, and the test parts were scored once.
"""


def main(
    parts: Annotated[list[str] | None, typer.Argument(help="Datasets, `samplers`, or `page` alone.")] = None,
    released: Annotated[Path, typer.Option(help="A checkout of 59e5ae7.")] = Path("../fourmc-0.2.0"),
    base_without_yeast: Annotated[str, typer.Option(help="A folder from `pretrain`, without S.cerevisiae.")] = "",
) -> None:
    for part in parts or [*NEW_SPECIES, *KNOWN, "samplers", "page"]:
        if part == "samplers":
            for seed, sampler in itertools.product(SEEDS, SAMPLERS):
                _keep("samplers", {f"{sampler} {seed}": measure_sampler(sampler, seed)})
        elif part == "page":
            record = json.loads(_RECORD.read_text())
            gains = [section(record["gains"]) for section in (_new_species_section, _known_section)]
            page = "\n".join([_INTRODUCTION, *gains, _sampler_section(record["samplers"])])
            (ROOT / "reports/search.md").write_text(page)
        else:
            base = base_without_yeast if part == YEAST else BASE
            _keep("gains", {part: measure_gain(part, released.resolve(), base)})


def _keep(section: str, found: dict[str, Any]) -> None:
    record = json.loads(_RECORD.read_text()) if _RECORD.exists() else {}
    record[section] = record.get(section, {}) | found
    _RECORD.write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    typer.run(main)
