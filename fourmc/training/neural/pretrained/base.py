"""The base network: one trunk, a vector for each species, and a correction to the output for each task."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from llvmlite.binding import get_host_cpu_features
from numpy.typing import NDArray
from pydantic import Field

from fourmc.sequence import BASES, WINDOW, Windows
from fourmc.training.neural.residual import ResidualSettings
from fourmc.training.neural.runtime import keras, layers, ops, pinned_keras

_SCORING_BATCH = 512

Weights = Mapping[str, Sequence[np.ndarray]]  # By the name of the layer.


class BaseSettings(ResidualSettings):
    epochs: int = Field(10, ge=1)
    batch_size: int = Field(512, ge=1)
    weight_decay: float = Field(0.2, ge=0)
    swap_share: float = Field(0.5, ge=0, le=1)  # Of the windows' ends, in each epoch.
    bfloat16: bool = True  # A third faster. It is used only where the processor has instructions for it.

    def build_multitask(self, species: int, tasks: int) -> keras.Model:
        """From base codes and a species' number to a logit for every task."""
        mixed = self.bfloat16 and get_host_cpu_features().get("avx512bf16", False)
        with pinned_keras(), _dtype_policy("mixed_bfloat16" if mixed else "float32"):
            codes, number = layers.Input((WINDOW,), dtype="uint8"), layers.Input((1,), dtype="int32")
            bases = ops.one_hot(ops.cast(codes, "int32"), len(BASES))
            features = self.features(bases, layers.Embedding(species, self.filters, name="species")(number))
            shared = layers.Dense(1, dtype="float32", name="output")(features)
            corrections = layers.Dense(tasks, kernel_initializer="zeros", dtype="float32", name="tasks")(features)
            return keras.Model([codes, number], shared + corrections)


@dataclass(frozen=True)
class BaseNetwork:
    settings: BaseSettings
    species: list[str]
    tasks: list[str]
    weights: Weights

    def logits(self, windows: Windows, species: str) -> dict[str, NDArray[np.float32]]:
        """By task. Only the tasks of that species mean anything."""
        logits = np.empty((len(windows), len(self.tasks)), np.float32)
        for start in range(0, len(windows), _SCORING_BATCH):
            batch = windows[start : start + _SCORING_BATCH]
            numbers = np.full((len(batch), 1), self.species.index(species), np.int32)
            logits[start : start + _SCORING_BATCH] = self._model.predict_on_batch([batch, numbers])
        return dict(zip(self.tasks, logits.T, strict=True))

    def single_task(self, species: str, task: str) -> keras.Model:
        """A `residual` network for one task. An unknown species or task gets the mean of the known ones."""
        (vectors,), (corrections, offsets) = self.weights["species"], self.weights["tasks"]
        similar = [self.species.index(species)] if species in self.species else slice(None)
        chosen = self._tasks_like(species, task)
        (positions,), (kernel, bias) = self.weights["position"], self.weights["output"]
        folded = {
            "position": [positions + vectors[similar].mean(axis=0)],
            "output": [kernel + corrections[:, chosen].mean(axis=1, keepdims=True), bias + offsets[chosen].mean()],
        }
        with pinned_keras():
            return with_weights(self.settings.build(), {**self.weights, **folded})

    def save(self, path: Path) -> None:
        header = {"settings": self.settings.model_dump(), "species": self.species, "tasks": self.tasks}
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
        return cls(BaseSettings(**header["settings"]), header["species"], header["tasks"], weights)

    def _tasks_like(self, species: str, task: str) -> list[int]:
        if task in self.tasks:
            return [self.tasks.index(task)]
        of_species = [number for number, name in enumerate(self.tasks) if name.endswith(f"/{species}")]
        return of_species or list(range(len(self.tasks)))

    @cached_property
    def _model(self) -> keras.Model:
        return with_weights(self.settings.build_multitask(len(self.species), len(self.tasks)), self.weights)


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
