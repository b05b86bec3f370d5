"""Looking inside a network: attributions, and the outputs of its layers."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourmc.sequence import Windows, one_hot
from fourmc.training.neural.blocks import OneHotKmers, PositionAttention
from fourmc.training.neural.runtime import keras, layers, tf

Floats = NDArray[np.floating]

# The attributions must add up to the change in log-odds to within this share of it.
TOLERANCE = 0.02
_SHOWN_LAYERS = ("convolution", "lookup", "bilstm", "attention", "fully_connected")
_PATH_STEPS = (32, 128, 512)
_SHAP_REFERENCES = 30  # Every window is compared with each of them.
_BATCH = 512


@dataclass(frozen=True)
class Attributions:
    method: str
    values: Floats  # (n, 41): each position's part in a window's log-odds, against the background.
    error: float  # How far the sums are from the change in output, as a share of it.


def attribute(model: keras.Model, windows: Windows, background: Windows) -> Attributions:
    """Deep SHAP where it adds up, else integrated gradients."""
    inputs, references = one_hot(windows), one_hot(background)
    # shap has no rule for a loop or for a product of two inputs, and a call that fails breaks all later gradients.
    if not any(isinstance(layer, layers.Bidirectional | OneHotKmers | PositionAttention) for layer in model.layers):
        change = _logits(model, inputs) - _logits(model, references[:_SHAP_REFERENCES]).mean()
        found = _checked("Deep SHAP", _deep_shap(model, inputs, references[:_SHAP_REFERENCES]), change)
        if found.error <= TOLERANCE:
            return found
    # Each path starts at a real window. One from the mean window, which is no DNA, can reverse a motif's sign.
    starts = np.resize(references, inputs.shape)
    change = _logits(model, inputs) - _logits(model, starts)
    for steps in _PATH_STEPS:
        found = _checked("integrated gradients", _integrated_gradients(model, inputs, starts, steps), change)
        if found.error <= TOLERANCE:
            break
    return found


def layer_outputs(model: keras.Model, windows: Windows) -> tuple[dict[str, Floats], Floats | None]:
    """The main layers' outputs by name, and the attention weights, of shape (n, queries, steps), if there are any."""
    graph = model.layers if hasattr(model, "outputs") else []  # A subclassed model does not show its layers' outputs.
    wanted = {layer.name: layer.output for layer in graph if layer.name.startswith(_SHOWN_LAYERS)}
    if not wanted:
        return {}, None
    outputs = keras.Model(model.inputs[0], wanted).predict(one_hot(windows), _BATCH, verbose=0)
    weights = None
    if isinstance(outputs.get("attention"), tuple | list):
        outputs["attention"], weights = outputs["attention"]
        weights = weights.mean(axis=1) if weights.ndim == 4 else weights  # Over the heads.
    return {name: outputs[name] for name in wanted}, weights


def _logits(model: keras.Model, inputs: Floats) -> Floats:
    return model.predict_on_batch(inputs)[:, 0]


def _checked(method: str, values: Floats, change: Floats) -> Attributions:
    error = np.abs(values.sum(axis=(1, 2)) - change).sum() / max(np.abs(change).sum(), 1e-9)
    return Attributions(method, values.sum(axis=2), float(error))


def _deep_shap(model: keras.Model, inputs: Floats, references: Floats) -> Floats:
    import shap

    with warnings.catch_warnings(action="ignore"):
        values = shap.DeepExplainer(model, references).shap_values(inputs, check_additivity=False)
    return np.reshape(values, inputs.shape)


def _integrated_gradients(model: keras.Model, inputs: Floats, reference: Floats, steps: int) -> Floats:
    @tf.function
    def gradients(points: tf.Tensor) -> tf.Tensor:
        return tf.gradients(model(points), points)[0]

    shares = (np.arange(steps, dtype=np.float32) + 0.5) / steps
    total = sum(gradients(reference + share * (inputs - reference)).numpy() for share in shares)
    return total / steps * (inputs - reference)
