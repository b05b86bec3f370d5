"""A saved network as a Keras model again."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fourmc.errors import UserError
from fourmc.models.ensemble import EnsembleScorer
from fourmc.models.predictor import Predictor
from fourmc.models.scorer import Scorer
from fourmc.options import ModelConfig
from fourmc.sequence import WINDOW, one_hot
from fourmc.training.ensembling import ENSEMBLE
from fourmc.training.members import architecture
from fourmc.training.outside import load_arch, running
from fourmc.training.registry import ARCHITECTURES

_PROBES = 8
_TOLERANCE = 1e-3


class Network(NamedTuple):
    model: ModelConfig
    scorer: Scorer

    @property
    def is_ours(self) -> bool:
        return self.model.arch in ARCHITECTURES


def networks_of(predictor: Predictor) -> list[Network]:
    """Those of the model's own architecture, or of each member of an ensemble."""
    card, scorer = predictor.card, predictor.scorer
    if card.arch == ENSEMBLE and isinstance(scorer, EnsembleScorer):
        models = [ModelConfig(each["arch"], each["settings"]) for each in card.settings["members"]]
        # Each member has brought its fold models.
        folds = len(scorer.members) // len(models)
        parts = [(models[number // folds], member) for number, member in enumerate(scorer.members)]
    else:
        parts = [(ModelConfig(card.arch, card.settings), scorer)]
    return [network for model, part in parts for network in networks_in(model, part, card.recipe)]


def networks_in(model: ModelConfig, scorer: Scorer, recipe: dict[str, Any]) -> Iterator[Network]:
    """Partners follow the architecture's own members in each fit, and are left out."""
    own, partners = recipe.get("ensemble", 1), len(recipe.get("partners", ()))
    for number, leaf in enumerate(_leaves(scorer)):
        if number % (own + partners) < own and leaf.kind != "tabular":
            yield Network(model, leaf)


def to_keras(predictor: Predictor, arch: str | type | None, member: int | None) -> Any:
    networks = networks_of(predictor)
    if not networks:
        raise UserError(f"{predictor.card.arch} is not a neural network.")
    if member is None and len(networks) == 1:
        member = 0
    if member is None or member not in range(len(networks)):
        raise UserError(f"This model has {len(networks)} networks. Give a `member` from 0 to {len(networks) - 1}.")
    return restore(networks[member], load_arch(arch) if arch else None)


def restore(network: Network, named_arch: str | None = None) -> Any:
    """`named_arch` is what the user has named. A network of their own needs it."""
    arch = network.model.arch if network.is_ours else named_arch or network.model.arch
    settings: Any = architecture(ModelConfig(arch, network.model.settings))
    if network.is_ours:
        return settings.restore(network.scorer)
    mismatch = UserError(f"{arch} does not build the network that was fitted. Its run has the source, under source/.")
    with running(arch):
        try:
            model = settings.restore(network.scorer)
        except (AttributeError, ValueError) as error:
            raise mismatch from error
    # An edit that keeps the weights' shapes, such as another activation, shows only in the output.
    windows = np.random.default_rng(0).integers(4, size=(_PROBES, WINDOW), dtype=np.uint8)
    logits = np.ravel(model(one_hot(windows), training=False))
    if not np.allclose(logits, network.scorer.logits(windows), rtol=_TOLERANCE, atol=_TOLERANCE):
        raise mismatch
    return model


def _leaves(scorer: Scorer) -> Iterator[Scorer]:
    if isinstance(scorer, EnsembleScorer):
        for member in scorer.members:
            yield from _leaves(member)
    else:
        yield scorer
