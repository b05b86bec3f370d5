"""The weights and settings with which a fit starts from another network."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np

from fourmc.errors import UserError
from fourmc.models.predictor import Predictor
from fourmc.options import Values
from fourmc.training.ensembling import ENSEMBLE
from fourmc.training.fine_tuning import FineTuning
from fourmc.training.members import architecture
from fourmc.training.neural.network import NetworkSettings
from fourmc.training.neural.pretrained.base import BaseNetwork
from fourmc.training.neural.residual import ResidualSettings
from fourmc.training.neural.runtime import pinned_keras
from fourmc.training.outside import running
from fourmc.training.restoring import networks_of, restore


@dataclass(frozen=True)
class Start:
    arch: str
    settings: NetworkSettings
    weights: list[np.ndarray]

    @classmethod
    def from_base(cls, path: Path, species: str, dataset: str) -> Start:
        base = BaseNetwork.load(path)
        settings = ResidualSettings(**base.settings.model_dump(include=set(ResidualSettings.model_fields)))
        return cls("residual", settings, base.single_task(species, dataset).get_weights())

    @classmethod
    def from_model(cls, name: str, predictor: Predictor, named_arch: str) -> Start:
        """Of an average of networks, the first. `named_arch` brings the class of a user's own."""
        arch = named_arch if named_arch == predictor.card.arch else predictor.card.arch
        networks = [] if arch == ENSEMBLE else networks_of(predictor)
        if not networks:
            raise UserError(f"{name} is {arch}, and only a network can be fine-tuned. Give --init one, or `base`.")
        settings = cast(NetworkSettings, architecture(replace(networks[0].model, arch=arch)))
        return cls(arch, settings, restore(networks[0], arch).get_weights())

    def fine_tuning(self, changes: Values, windows: int) -> Values:
        """The network's own settings, made gentler, with the user's changes. `windows` is the size of an epoch."""
        own = self.settings.model_dump()
        given = {name: value for name, value in changes.items() if name in FineTuning.model_fields}
        gentler = {name: value for name, value in FineTuning.parse(given).for_windows(windows).items() if name in own}
        others = {name: value for name, value in changes.items() if name not in given}
        settings = type(self.settings).parse(own | gentler | others)
        if others:
            with pinned_keras(), running(self.arch):
                shapes = [array.shape for array in settings.build().get_weights()]
            if shapes != [array.shape for array in self.weights]:
                names = ", ".join(name for name in others if getattr(settings, name) != own[name])
                raise UserError(f"A fine-tune keeps its network's shape, so it cannot change {names}.")
        return settings.model_dump()
