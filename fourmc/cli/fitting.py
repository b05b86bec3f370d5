"""Commands that fit models."""

from pathlib import Path
from typing import Annotated

import typer

from fourmc import defaults, workflows
from fourmc.cli import options as o
from fourmc.cli.display import print_import, print_promotion, print_result, say, scan_summary

app = typer.Typer()


@app.command()
def train(
    dataset: o.Dataset,
    arch: Annotated[str, typer.Option(help="An architecture or a classifier.")] = defaults.ARCH,
    settings: o.Settings = None,
    pool: o.Pool = None,
    split: o.Split = defaults.SPLIT,
    folds: o.Folds = None,
    repeats: o.Repeats = None,
    ensemble: o.Ensemble = None,
    bootstrap: o.Bootstrap = False,
    negatives_per_positive: o.Negatives = defaults.NEGATIVES_PER_POSITIVE,
    seed: o.Seed = defaults.SEED,
    test: Annotated[bool, typer.Option(help="Score the test part. Turn it off while choosing settings.")] = True,
    jobs: o.Jobs = defaults.JOBS,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Fit one model, and log it with its figures."""
    print_result(workflows.train(**o.passed_on(locals())), as_json)


@app.command()
def search(
    dataset: o.Dataset,
    arch: o.Archs = None,
    sampler: o.Sampler = defaults.SAMPLER,
    trials: o.Trials = defaults.TRIALS,
    settings: o.Settings = None,
    vary: Annotated[list[str] | None, typer.Option(metavar="NAME=A,B", help="Vary only this. May be repeated.")] = None,
    prune: Annotated[bool, typer.Option(help="End weak trials early.")] = True,
    study: o.Study = None,
    pool: o.Pool = None,
    split: o.Split = defaults.SPLIT,
    folds: o.Folds = None,
    repeats: o.Repeats = None,
    bootstrap: o.Bootstrap = False,
    negatives_per_positive: o.Negatives = defaults.NEGATIVES_PER_POSITIVE,
    seed: o.Seed = defaults.SEED,
    jobs: o.Jobs = defaults.JOBS,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Search for good settings, and log every trial."""
    try:
        result = workflows.search(**o.passed_on(locals()))
    except KeyboardInterrupt:
        say("Stopped. The same command carries on from here.")
        raise
    best = result.details["best"]
    say(
        f"Best: trial {best['number']}, --arch {best['arch']}"
        + "".join(f" --set {k}={v}" for k, v in best["settings"].items())
    )
    print_result(result, as_json)


@app.command()
def distil(
    teacher: Annotated[str, typer.Option(help="A species with a champion, or a models:/ URI.")],
    settings: o.Settings = None,
    seed: o.Seed = defaults.SEED,
    as_json: o.Json = False,
) -> None:
    """Teach a lookup network to score as a slower model does."""
    print_result(workflows.distil(**o.passed_on(locals())), as_json)


@app.command()
def pipeline(
    species: Annotated[str, typer.Option(help="Use this species' main benchmark.")] = defaults.SPECIES,
    dataset: Annotated[str | None, typer.Option(help="Use this dataset instead.")] = None,
    arch: o.Archs = None,
    sampler: o.Sampler = defaults.SAMPLER,
    trials: o.Trials = defaults.TRIALS,
    settings: o.Settings = None,
    study: o.Study = None,
    pool: o.Pool = None,
    folds: o.Folds = None,
    ensemble: o.FinalEnsemble = defaults.FINAL_ENSEMBLE,
    seed: o.Seed = defaults.SEED,
    jobs: o.Jobs = defaults.JOBS,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Search, fit the best settings, distil and promote."""
    print_promotion(workflows.pipeline(**o.passed_on(locals())), as_json)


@app.command()
def methylome(
    name: o.ImportName,
    species: o.Species,
    calls: Annotated[Path, typer.Option(help="PacBio GFF3, bedMethyl or BED.")],
    genome: Annotated[Path, typer.Option(help="FASTA.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", file_okay=False, help="A folder. Default: NAME-results.")
    ] = None,
    trials: Annotated[int | None, typer.Option(help="Search this many trials first.")] = None,
    ensemble: o.FinalEnsemble = defaults.FINAL_ENSEMBLE,
    settings: o.Settings = None,
    circular: Annotated[bool, typer.Option("--circular", help="Join each contig's ends in the scan.")] = False,
    code: o.Code = defaults.CODE,
    min_score: o.MinScore = defaults.MIN_SCORE,
    min_identification_qv: o.MinIdentificationQv = defaults.MIN_IDENTIFICATION_QV,
    min_coverage: o.MinCoverage = defaults.MIN_COVERAGE,
    min_fraction: o.MinFraction = None,
    max_negative_fraction: o.MaxNegativeFraction = defaults.MAX_NEGATIVE_FRACTION,
    max_windows: o.MaxWindows = defaults.MAX_WINDOWS,
    replace: o.Replace = False,
    jobs: o.Jobs = defaults.JOBS,
) -> None:
    """Go from calls and a genome to a champion, a scan and a report."""
    outcome = workflows.methylome(**o.passed_on(locals()))
    print_import(outcome.imported, as_json=False)
    own, champion = outcome.promotion.version, outcome.champion
    print(f"The champion of {champion.species} is {champion.uri}.")
    if own.number != champion.number:
        print(
            f"It is another dataset's. These results are from this dataset's model, --model {own.uri}, which "
            f"`fourmc promote --species {own.species} --version {own.number}` makes champion."
        )
    print_result(outcome.evaluation, as_json=False)
    say(f"{scan_summary(outcome.scan)}\nWrote {outcome.report}")


@app.command()
def select(
    dataset: o.Dataset,
    settings: o.Settings = None,
    folds: o.Folds = None,
    split: o.Split = defaults.SPLIT,
    seed: o.Seed = defaults.SEED,
    jobs: o.Jobs = defaults.JOBS,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Study Deep4mC's feature selection and stacking."""
    result = workflows.select(**o.passed_on(locals()))
    print_result(result, as_json)
    say(f"{len(result.details['chosen'])} columns were chosen. The run's artifacts have their names and the curves.")
