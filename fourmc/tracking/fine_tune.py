"""Planning a fit. With `init`, that means finding the network to start from, and all that it has seen."""

import hashlib
from dataclasses import replace

from fourmc.data.partition import Partition
from fourmc.data.seen import seen_by_base
from fourmc.data.species import Target, catalogue_species
from fourmc.errors import UserError
from fourmc.options import FitConfig, ModelConfig
from fourmc.sequence import centre_of
from fourmc.tracking.loading import locate
from fourmc.tracking.partitions import seen_by
from fourmc.tracking.store import Store
from fourmc.training.fine_tuning import base_name, base_path
from fourmc.training.members import resolve, windows_per_epoch
from fourmc.training.trainer import FitPlan


def plan_fit(store: Store, config: FitConfig, partition: Partition) -> FitPlan:
    plan = _fine_tuning(store, config, partition) if config.init else FitPlan(config, partition)
    return replace(plan, config=resolve(plan.config, partition.train, partition.pooled))


def _fine_tuning(store: Store, config: FitConfig, partition: Partition) -> FitPlan:
    from fourmc.training.neural.starting import Start

    name, info = str(config.init), partition.info
    if path := base_path(name):
        start = Start.from_base(path, str(Target(catalogue_species(info.species), info.mark)), info.dataset)
        partition = partition.starting_from([base_name(name)], seen_by_base(path.parent), pretrained=True)
    else:
        location = locate(name)
        predictor = location.load()
        card, start = predictor.card, Start.from_model(name, predictor, config.model.arch)
        if centre_of(card.mark) != centre_of(info.mark):
            raise UserError(f"{name} is a model of {card.mark}, on another base than {info.mark}. Give --init `base`.")
        if (seen := seen_by(store, location, card)) is None:
            raise UserError(f"The windows that {name} was fitted on are unknown, so no figure could be trusted.")
        weights_digest = hashlib.sha256(b"".join(array.tobytes() for array in start.weights)).hexdigest()[:8]
        lineage = (*card.lineage, f"{location.name}@{weights_digest}")
        partition = partition.starting_from(lineage, seen.fitted, card.pretrained)
    if config.model.arch not in (ModelConfig.arch, start.arch):
        raise UserError(f"{name} is {start.arch}, not {config.model.arch}. Leave out --arch.")
    _ = partition.fair  # It may refuse, which should not wait for the fit.
    # Each window trains all but one of the fold models, which share the budget of one fit.
    count = max(1, config.folds.folds - 1) * windows_per_epoch(config, partition.train, partition.pooled)
    settings = start.fine_tuning(config.model.settings, count)
    return FitPlan(replace(config, model=ModelConfig(start.arch, settings)), partition, start.weights)
