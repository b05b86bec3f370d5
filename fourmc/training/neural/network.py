"""The settings that every Keras architecture shares.

Only the methods that make a network import TensorFlow, which takes seconds and 600 MB. So a process that plans a
search, or finds that a fit is already done, goes without it.
"""

import io
from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from fourmc.sequence import BASES, WINDOW, Windows
from fourmc.training.architecture import FitJob, Fitted, Settings

if TYPE_CHECKING:
    import keras

INPUT_SHAPE = (WINDOW, len(BASES))
WIDEST_LAYER = 1024  # Far past what helps on 41 bases. Weights grow as its square.

type Rate = float | keras.optimizers.schedules.LearningRateSchedule
Stage = tuple[Windows, NDArray[np.bool_] | NDArray[np.floating]]  # Windows, and labels or a teacher's probabilities.


class NetworkSettings(Settings):
    """Subclass it to bring a Keras network. Fields are its settings, and `space` is what a search varies.

    Example:
        >>> class Mlp(fourmc.NetworkSettings):
        ...     space = {"units": (32, 128), "learning_rate": fourmc.FloatRange(0.0003, 0.01, log=True)}
        ...     units: int = 128
        ...
        ...     def build(self):
        ...         bases = keras.Input((41, 4))
        ...         hidden = keras.layers.Dense(self.units, "relu")(keras.layers.Flatten()(bases))
        ...         return keras.Model(bases, keras.layers.Dense(1)(hidden))
        >>> workflows.train("lin2017/E.coli", arch=Mlp)
    """

    trains_in_stages: ClassVar[bool] = True

    epochs: int = Field(20, ge=1)
    patience: int | None = Field(5, ge=1)  # Epochs without a better validation loss. Unset, the last epoch is kept.
    batch_size: int = Field(64, ge=1)
    learning_rate: float = Field(0.001, gt=0)
    anneal: bool = False  # Warm up to the learning rate, then bring it down to zero along a cosine.

    @property
    def needs_validation(self) -> bool:
        return self.patience is not None

    @abstractmethod
    def build(self) -> keras.Model:
        """A new model from one-hot windows to a logit."""

    def optimizer(self, rate: Rate, steps: int) -> keras.optimizers.Optimizer:  # noqa: ARG002
        from fourmc.training.neural.runtime import keras

        return keras.optimizers.Adam(rate)

    def varied(self, stage: Stage, random: np.random.Generator) -> Stage:  # noqa: ARG002
        """What one epoch trains on."""
        return stage

    def device(self) -> str:
        from fourmc.training.neural.runtime import tf

        return "GPU" if tf.config.list_logical_devices("GPU") else "CPU"

    def restore(self, scorer: Any) -> keras.Model:
        """The Keras model again, from what `fit` exported."""
        from fourmc.training.neural.loop import built

        model = built(self)
        with np.load(io.BytesIO(scorer.weights)) as arrays:
            model.set_weights(list(arrays.values()))
        return model

    def fit(self, job: FitJob) -> Fitted:
        from fourmc.training.neural.loop import fit_stages

        stages: list[Stage] = [(stage.windows, stage.labels) for stage in (*job.earlier, job.train)]
        windows, labels = stages[0]
        return fit_stages(self.for_windows(len(windows)).for_labels(float(labels.mean())), stages, job)
