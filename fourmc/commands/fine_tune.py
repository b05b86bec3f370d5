"""`train --init`: finding the network to start from, and all that it has seen."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fourmc.data.partition import Partition
from fourmc.data.seen import seen_by_base
from fourmc.data.species import catalogue_species
from fourmc.errors import UserError
from fourmc.options import BASE, FitConfig, ModelConfig
from fourmc.tracking.loading import SHIPPED, locate
from fourmc.tracking.partitions import seen_by
from fourmc.tracking.store import Store
from fourmc.training.members import windows_per_epoch

BASE_FILE = "base.npz"


@dataclass(frozen=True)
class FineTuning:
    config: FitConfig
    partition: Partition  # With the lineage, and the windows that the starting network was fitted on.
    weights: list[np.ndarray]


def base_path(name: str) -> Path | None:
    """`base` is the shipped one. Another is a folder that a `pretrain` step wrote."""
    path = (SHIPPED if name == BASE else Path(name)) / BASE_FILE
    return path if path.is_file() else None


def base_name(name: str, path: Path) -> str:
    return f"{name}@{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}"


def fine_tuning(store: Store, config: FitConfig, partition: Partition) -> FineTuning:
    from fourmc.training.neural.starting import Start

    name, info = str(config.init), partition.info
    if path := base_path(name):
        start = Start.from_base(path, catalogue_species(info.species), info.dataset)
        partition = partition.starting_from([base_name(name, path)], seen_by_base(path.parent), pretrained=True)
    else:
        location = locate(name)
        predictor = location.load()
        card, start = predictor.card, Start.from_model(name, predictor, config.model.arch)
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
    return FineTuning(replace(config, model=ModelConfig(start.arch, settings)), partition, start.weights)
