"""The steps of the experiments that rebuild the base and the shipped models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge, Le

from fourmc import options as o
from fourmc.arguments import command
from fourmc.errors import unknown
from fourmc.options import BASE, Option, TrainingConfig

if TYPE_CHECKING:
    from fourmc.commands.other_species import OtherSpeciesResult
    from fourmc.commands.pretrain import PretrainResult
    from fourmc.commands.ship import ShipResult


@command
def pretrain(
    settings: o.Settings = None,
    *,
    without: Annotated[tuple[str, ...], Option("A species to leave out. May be repeated.")] = (),
    seed: o.Seed = TrainingConfig.seed,
    test: o.Test = False,
    compare: Annotated[bool, Option("Also run `train` with its defaults on each benchmark.")] = False,
    folder: Annotated[o.File | None, Option("Write the network here, for `init`.", cli_type=Path)] = None,
    rerun: o.Rerun = False,
) -> "PretrainResult":
    """Fit a base network on every benchmark and genome sample.

    The same call carries on an interrupted fit from its last epoch.

    Example:
        >>> workflows.pretrain({"filters": 32, "epochs": 2}, without=["S.cerevisiae"], folder="small-base").error
    """
    from fourmc.commands.pretrain import pretrain_base, write_base
    from fourmc.data.species import FULL_NAMES, catalogue_species
    from fourmc.tracking.session import open_session

    left_out = list(map(catalogue_species, without))
    if strangers := set(left_out) - set(FULL_NAMES):
        raise unknown("benchmark species", min(strangers), FULL_NAMES)
    with open_session(rerun=rerun) as session:
        result = pretrain_base(session, settings or {}, left_out, seed, test, compare)
        if folder:
            write_base(session, result.run_id, Path(folder))
        return result


@command
def ship(
    species: o.Species,
    *,
    base: Annotated[str, Option("The shipped base, or a folder that `pretrain` wrote.")] = BASE,
    fine_tuning: Annotated[o.Values | None, Option("Settings with which the base first trains on the species.")] = None,
    genome_weight: Annotated[float, Ge(0), Le(1), Option("The teacher's weight on real genome, if any.")] = 0.5,
    offset: Annotated[float, Option("Taken off the teacher's log-odds, so the student follows its top scores.")] = 0,
    partners: o.Partners = None,
    student: o.Student = None,
    seed: o.Seed = TrainingConfig.seed,
    test: o.Test = True,
    bundles: Annotated[
        o.File | None, Option("Also write the model to a folder here, named by its species.", cli_type=Path)
    ] = None,
    rerun: o.Rerun = False,
) -> "ShipResult":
    """Distil the base into a lookup network for one of the catalogue's species, or `SPECIES:MARK`.

    A model that is no better than calling by one neighbouring base is refused.

    Example:
        >>> workflows.ship("E.coli", fine_tuning={"epochs": 3}, bundles="models").calls.found
    """
    from fourmc.commands.distil import write_bundle
    from fourmc.commands.ship import ship
    from fourmc.tracking.session import open_session

    recipe = {
        "fine_tuning": fine_tuning,
        "genome_weight": genome_weight,
        "offset": offset,
        "partners": partners or {},
        "student": student or {},
    }
    with open_session(rerun=rerun) as session:
        result = ship(session, species, base, recipe, seed, test)
        if bundles:
            write_bundle(result.model, Path(bundles))
        return result


@command
def other_species(
    species: o.Species,
    *,
    bundles: Annotated[o.File, Option("The folder to which `ship` wrote the models.", cli_type=Path)],
    rerun: o.Rerun = False,
) -> "OtherSpeciesResult":
    """Score the other species' models on one model's test part, and write what they reach on its card.

    Example:
        >>> workflows.other_species("E.coli", bundles="models").other_species.own_share
    """
    from fourmc.commands.other_species import other_species
    from fourmc.tracking.session import open_session

    with open_session(rerun=rerun) as session:
        return other_species(session, species, Path(bundles))
