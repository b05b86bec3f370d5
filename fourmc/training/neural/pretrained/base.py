"""The base network: one trunk, a vector for each species and mark, and a correction to the output for each task."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fourmc.data.species import Target
from fourmc.sequence import BASES, WINDOW, Windows
from fourmc.training.neural.pretrained.tasks import target_named, target_of_task
from fourmc.training.neural.residual import ResidualSettings
from fourmc.training.neural.runtime import has_bfloat16, keras, layers, ops, pinned_keras

_SCORING_BATCH = 512

Weights = Mapping[str, Sequence[np.ndarray]]  # By the name of the layer.


class BaseSettings(ResidualSettings):
    epochs: int = Field(10, ge=1)
    batch_size: int = Field(512, ge=1)
    weight_decay: float = Field(0.2, ge=0)
    bfloat16: bool = True  # A third faster. It is used only where the processor has instructions for it.

    def build_multitask(self, targets: int, tasks: int) -> keras.Model:
        """From base codes and a target's number to a logit for every task."""
        mixed = self.bfloat16 and has_bfloat16()
        with pinned_keras(), _dtype_policy("mixed_bfloat16" if mixed else "float32"):
            codes, number = layers.Input((WINDOW,), dtype="uint8"), layers.Input((1,), dtype="int32")
            bases = ops.one_hot(ops.cast(codes, "int32"), len(BASES))
            features = self.features(bases, layers.Embedding(targets, self.filters, name="species")(number))
            shared = layers.Dense(1, dtype="float32", name="output")(features)
            corrections = layers.Dense(tasks, kernel_initializer="zeros", dtype="float32", name="tasks")(features)
            return keras.Model([codes, number], shared + corrections)


@dataclass(frozen=True)
class BaseNetwork:
    settings: BaseSettings
    targets: list[Target]
    tasks: list[str]
    weights: Weights

    def logits(self, windows: Windows, target: Target) -> dict[str, NDArray[np.float32]]:
        """By task. Only the tasks of that target mean anything."""
        logits = np.empty((len(windows), len(self.tasks)), np.float32)
        for start in range(0, len(windows), _SCORING_BATCH):
            batch = windows[start : start + _SCORING_BATCH]
            numbers = np.full((len(batch), 1), self.targets.index(target), np.int32)
            logits[start : start + _SCORING_BATCH] = self._model.predict_on_batch([batch, numbers])
        return dict(zip(self.tasks, logits.T, strict=True))

    def single_task(self, name: str, task: str) -> keras.Model:
        """A `residual` network for one task of `SPECIES:MARK`. What is new gets the mean of the nearest known."""
        (vectors,), (corrections, offsets) = self.weights["species"], self.weights["tasks"]
        target = target_named(name)
        similar = _nearest(target, self.targets)
        of_tasks = list(map(target_of_task, self.tasks))
        chosen = [self.tasks.index(task)] if task in self.tasks else _nearest(target, of_tasks)
        (positions,), (kernel, bias) = self.weights["position"], self.weights["output"]
        folded = {
            "position": [positions + vectors[similar].mean(axis=0)],
            "output": [kernel + corrections[:, chosen].mean(axis=1, keepdims=True), bias + offsets[chosen].mean()],
        }
        with pinned_keras():
            return with_weights(self.settings.build(), {**self.weights, **folded})

    def save(self, path: Path) -> None:
        header = {"settings": self.settings.model_dump(), "species": list(map(str, self.targets)), "tasks": self.tasks}
        arrays = {f"{name}/{at}": array for name, layer in self.weights.items() for at, array in enumerate(layer)}
        np.savez(path, allow_pickle=False, header=json.dumps(header), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            arrays = dict(stored)
        header = json.loads(str(arrays.pop("header")))
        weights: dict[str, list[np.ndarray]] = {}
        for key, array in arrays.items():
            weights.setdefault(key.split("/")[0], []).append(array)
        return cls(
            BaseSettings(**header["settings"]), list(map(target_named, header["species"])), header["tasks"], weights
        )

    @cached_property
    def _model(self) -> keras.Model:
        return with_weights(self.settings.build_multitask(len(self.targets), len(self.tasks)), self.weights)


def _nearest(target: Target, known: Sequence[Target]) -> list[int]:
    """The places of the same target, or else of those with its mark, or else of those on its base, or else of all."""

    likeness = [(other == target, other.mark == target.mark, other.centre == target.centre) for other in known]
    return [place for place, each in enumerate(likeness) if each == max(likeness)]


def weights_of(model: keras.Model) -> Weights:
    return {layer.name: layer.get_weights() for layer in model.layers if layer.get_weights()}


def with_weights(model: keras.Model, weights: Weights) -> keras.Model:
    for layer in model.layers:
        if layer.get_weights():
            layer.set_weights(weights[layer.name])
    return model


@contextmanager
def _dtype_policy(policy: str) -> Iterator[None]:
    usual = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(usual)
