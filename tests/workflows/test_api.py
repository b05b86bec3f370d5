"""What holds for every public function, and for a caller's own data and settings."""

import dataclasses
import inspect
import sys
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
import typer

import fourmc
from fourmc import options, workflows
from fourmc.cli.main import app
from fourmc.errors import UserError
from fourmc.sequence import decode
from fourmc.training import fine_tuning
from tests.processes import FOURMC, run
from tests.toys import planted_examples, random_sequence, write_fasta

FUNCTIONS = [getattr(workflows, name) for name in workflows.__all__]
OFFERED = {
    workflows.train: (options.DataConfig, options.ModelConfig, options.TrainingConfig, options.FoldConfig),
    workflows.cv: (options.DataConfig, options.ModelConfig, options.TrainingConfig, options.FoldConfig),
    workflows.search: (options.DataConfig, options.SpaceConfig, options.TrainingConfig, options.SearchConfig),
    workflows.pipeline: (options.SpaceConfig, options.TrainingConfig, options.SearchConfig, options.PipelineConfig),
}


@pytest.mark.parametrize("function", [*FUNCTIONS, fourmc.load], ids=lambda function: function.__name__)
def test_it_has_a_real_signature_and_an_example(function):
    parameters = inspect.signature(function).parameters.values()
    assert all(each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL) for each in parameters)
    assert all(each.annotation is not each.empty for each in parameters)
    assert f".{function.__name__}(" in function.__doc__.partition("Example:")[2]


@pytest.mark.parametrize("function", OFFERED, ids=lambda function: function.__name__)
def test_a_command_offers_every_option_of_its_configs_in_python_and_on_the_command_line(function):
    fields = {field.name for config in OFFERED[function] for field in dataclasses.fields(config)}
    on_command_line = {each.name for each in typer.main.get_command(app).commands[function.__name__].params}
    assert fields <= inspect.signature(function).parameters.keys() <= on_command_line


# Nothing here is a default.
CHANGED = {
    "dataset": "toy", "split": "random", "pool": ("other",), "arch": "svm", "settings": {"encoding": "nac"},
    "vary": {"c": (1, 2)}, "range": {"gamma": "1:2"}, "space": "space.yaml", "sampler": "grid", "trials": 7,
    "timeout": "9m", "prune": False, "study": "mine", "folds": 5, "repeats": 2, "fold_limit": 3, "fold_seed": 11,
    "ensemble": 6, "partners": {"knn": {}}, "bootstrap": True, "negatives_per_positive": 13, "hard_share": 0.25,
    "train_fraction": 0.75, "seed": 17, "family": ("sgd",), "student": {"epochs": 1}, "searched_before": True,
    "base": str(fine_tuning.SHIPPED),
}  # fmt: skip


def fields_within(value):
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield field.name, getattr(value, field.name)
            yield from fields_within(getattr(value, field.name))


@pytest.mark.parametrize("function", OFFERED, ids=lambda function: function.__name__)
def test_each_option_arrives_in_a_config(function, store, monkeypatch):
    name = function.__name__
    monkeypatch.setattr(f"fourmc.commands.{name}.{name}", lambda _session, *configs: configs)
    Path("space.yaml").write_text("c: [1, 2]")
    direct = {"species", "from_run", "init", "seeds", "test", "rerun", "jobs", "scheduler"}
    given = {name: CHANGED[name] for name in inspect.signature(function).parameters.keys() - direct}
    arrived = [field for config in function(**given) for field in fields_within(config)]
    assert [option for option in given.items() if option not in arrived] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sead": 1}, "Did you mean seed"),
        ({"seed": -1}, "seed = -1"),
        ({"split": "rnd"}, "'overlap-aware' or 'random'"),
    ],
)
def test_a_wrong_argument_is_a_user_error(arguments, cause):
    with pytest.raises(UserError, match=cause):
        workflows.train("toy", **arguments)


def test_scores_line_up_with_a_shuffled_table(bundle):
    examples, model = planted_examples(40, share=1), fourmc.load(bundle)
    table = pd.DataFrame({"label": examples.labels, "Sequence": decode(examples.windows)}).sample(
        frac=1, random_state=0
    )
    for given in (table, table["Sequence"], table[["Sequence"]].set_axis(["dna"], axis=1)):
        assert table.assign(score=model.predict(given)["score"]).sort_index()["score"].tolist() == list(
            model.score(examples.windows)
        )
    with pytest.raises(UserError, match="needs one column named 'sequence'"):
        model.predict(table.set_axis(["a", "b"], axis=1))


def test_the_callers_matplotlib_settings_stay_as_they_are(store, bundle):
    program = (
        "import matplotlib as m; a = dict(m.rcParams); import fourmc.commands.report; print(a == dict(m.rcParams))"
    )
    assert run(sys.executable, "-c", program).stdout.strip() == "True"
    with matplotlib.rc_context({"axes.grid": False, "font.size": 7}):
        before = dict(matplotlib.rcParams)
        workflows.search("toy", arch="sgd", trials=1)
        workflows.explain(bundle, "toy", view=["curves"])
        workflows.report()
        assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(
    "arguments",
    [
        "methylome x --species y --calls sites.bed --genome g.fa -o .",
        "scan s.plus.bedgraph --model E.coli -o s.bedgraph",
        "scan g.fa --model E.coli -o link.fa",
        "scan - --model E.coli -o g.fa",
    ],
)
def test_no_output_replaces_an_input(folder, arguments):
    for name in ("g.fa", "s.plus.bedgraph"):
        write_fasta(name, {"chr": random_sequence(500)})
    Path("sites.bed").write_text("chr\t30\t31\n")
    Path("link.fa").symlink_to("g.fa")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with Path("g.fa").open() as genome:
        assert "is the input as well" in run(*FOURMC, *arguments.split(), stdin=genome, status=1).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
