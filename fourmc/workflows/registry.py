"""The commands that manage the registry."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fourmc import options as o
from fourmc.arguments import command
from fourmc.errors import UserError
from fourmc.options import File, Option, input_file, output_path

if TYPE_CHECKING:
    from fourmc.commands.clean import Reclaimable
    from fourmc.commands.models import ListedModel
    from fourmc.commands.promote import Promotion


@command
def promote(
    species: Annotated[str, Option("Such as C.elegans, or E.coli:6mA for a mark other than 4mC.")],
    dataset: Annotated[str | None, Option("Let only its models challenge, and only on its windows.")] = None,
    version: Annotated[int | None, Option("Roll back to this version, with no contest.")] = None,
    model: Annotated[str | None, Option("Appoint this URI or shipped:SPECIES, with no contest.")] = None,
    *,
    keep: Annotated[bool, Option("Leave a champion in place, and promote only if there is none.")] = False,
) -> "Promotion":
    """Choose the champion of a species and a mark.

    The model in use gives way only to one that is measurably better, and nowhere measurably worse.

    Example:
        >>> promotion = workflows.promote("E.coli")
        >>> promotion.model, promotion.reason
    """
    from fourmc.commands.promote import appoint, promote, standing
    from fourmc.data.species import Target
    from fourmc.tracking.session import open_session

    if sum(option is not None for option in (dataset, version, model)) > 1:
        raise UserError("Give only one of --dataset, --version and --model.")
    target = Target.parse(species)
    with open_session() as session:
        if keep and (found := standing(session.store, target)):
            return found
        if version is None and model is None:
            return promote(session.store, target, dataset)
        return appoint(session.store, target, version, model)


@command
def models() -> "list[ListedModel]":
    """List the registered and the shipped models.

    Example:
        >>> [row["model"] for row in workflows.models() if row["role"] == "champion"]
    """
    from fourmc.commands.models import list_models
    from fourmc.tracking.session import open_session

    with open_session() as session:
        return list_models(session.store)


@command
def export(
    model: o.Model,
    output: Annotated[File, output_path("A new folder.")],
    *,
    with_data: Annotated[bool, Option("Put the model's labelled windows in the bundle, test part included.")] = False,
) -> None:
    """Write a model as a portable bundle, with hashes of the windows that it has seen.

    Example:
        >>> workflows.export("E.coli", "coli-bundle")
    """
    from fourmc.commands.export import export
    from fourmc.tracking.session import open_session

    with open_session() as session:
        export(session.store, os.fspath(model), Path(output), with_data)


@command
def import_model(bundle: Annotated[File, input_file("A folder that `export` wrote.", positional=True)]) -> "Promotion":
    """Register a bundle here, and let it compete for champion.

    Example:
        >>> workflows.import_model("coli-bundle").changed
    """
    from fourmc.commands.import_model import import_model
    from fourmc.tracking.session import open_session

    with open_session() as session:
        return import_model(session.store, Path(bundle))


@command
def clean(
    confirm: "Callable[[list[Reclaimable]], bool] | None" = None,
    *,
    yes: Annotated[bool, Option("Remove them without asking.")] = False,
) -> "list[Reclaimable]":
    """List the models of losing trials, and offer to remove them.

    `confirm` is shown them, and they are removed if it agrees or if `yes` is set. It returns those removed.

    Example:
        >>> sum(each.bytes for each in workflows.clean(yes=True))
    """
    from fourmc.commands.clean import losing_models, remove_models
    from fourmc.tracking.session import open_session

    with open_session() as session:
        losing = losing_models(session.store)
        agreed = bool(losing and confirm and confirm(losing))
        if not (agreed or yes):
            return []
        remove_models(session.store, losing)
        return losing
