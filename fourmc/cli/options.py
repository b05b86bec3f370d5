"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

Dataset = Annotated[str, typer.Option(help="A benchmark such as li2020/E.coli, or the name of an import.")]
Model = Annotated[str, typer.Option(help="A species, shipped:SPECIES, a models:/ URI or a bundle folder.")]
Species = Annotated[str, typer.Option(help="Such as C.elegans.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Standard output if left out.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Stringency = Annotated[
    str | None, typer.Option(help="balanced, low, medium, high or best-f1. The model has a default.")
]

Pool = Annotated[list[str] | None, typer.Option(help="Another dataset to pretrain on. May be repeated.")]
Split = Annotated[Literal["overlap-aware", "random"], typer.Option(help="random leaks; it is for reproducing papers.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Fix a setting. May be repeated.")
]
Folds = Annotated[int | None, typer.Option(help="Cross-validate with this many folds.")]
Repeats = Annotated[int | None, typer.Option(help="Repeat the folds, or with none make this many 80/20 splits.")]
Ensemble = Annotated[int | None, typer.Option(help="Average this many models.")]
FinalEnsemble = Annotated[int, typer.Option(help="Models to average in the final fit.")]
Bootstrap = Annotated[bool, typer.Option("--bootstrap", help="Deep4mC's bootstrapping, for unbalanced data.")]
Negatives = Annotated[int, typer.Option(help="Train on at most this many negatives for each positive.")]
Seed = Annotated[int, typer.Option(help="Seeds the fit and the folds. The three parts of a dataset are fixed.")]
Sampler = Annotated[
    Literal["tpe", "hyperopt", "grid", "random"], typer.Option(help="Optuna's TPE, hyperopt's, or neither.")
]
Archs = Annotated[list[str] | None, typer.Option(help="May be repeated. Default: convnet and cnn-rnn-attention.")]
Trials = Annotated[int, typer.Option(help="The study's total, counting trials that are already done.")]
Study = Annotated[str | None, typer.Option(help="A name by which to resume. The same command resumes without one.")]
Jobs = Annotated[int, typer.Option(min=1, help="Processes to run at once. They divide the cores.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]

ImportName = Annotated[str, typer.Argument(help="What to call the dataset.")]
Replace = Annotated[bool, typer.Option("--replace", help="Overwrite a dataset of that name.")]
Code = Annotated[str, typer.Option(help="The mark: 4mC, a GFF type such as m5C, or a modkit code such as m.")]
MinScore = Annotated[float, typer.Option(help="PacBio's detection QV, in column 6.")]
MinIdentificationQv = Annotated[float, typer.Option(help="PacBio's confidence in the kind of mark.")]
MinCoverage = Annotated[float, typer.Option(help="Reads on the site's strand.")]
MinFraction = Annotated[float | None, typer.Option(min=0, max=1, help="Of reads modified. Default: 0.7 for bedMethyl.")]
MaxNegativeFraction = Annotated[
    float, typer.Option(min=0, max=1, help="A bedMethyl site is negative up to this fraction.")
]
MaxWindows = Annotated[int, typer.Option(help="A larger genome is sampled, in whole blocks.")]


def passed_on(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options as its workflow takes them. Those left out are dropped, so that its defaults apply."""
    options = options | {
        "settings": _assignments(options.get("settings")),
        "vary": _assignments(options.get("vary"), lists=True),
        "as_json": None,
    }
    return {name: value for name, value in options.items() if value is not None}


def _assignments(texts: Iterable[str] | None, lists: bool = False) -> dict[str, Any] | None:
    """`filters=32`, or with `lists`, `filters=32,64`. Values are read as YAML reads them."""
    import yaml

    found = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        try:
            found[name.strip().replace("-", "_")] = yaml.safe_load(f"[{value}]" if lists else value)
        except yaml.YAMLError:
            equals = ""
        if not equals:
            raise typer.BadParameter(f"write {text!r} as NAME=VALUE, such as filters=32.")
    return found or None
