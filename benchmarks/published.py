"""The baseline of every speed ratio: DeepDNA4mC as its authors trained it, with Keras's own loop and default threads.

It shares no fitting code with fourmc, so that making fourmc faster cannot move it. It prints one JSON object.
"""

import json
import time

import keras
import numpy as np
import typer
from sklearn.metrics import roc_auc_score

from fourmc.data.catalogue import load_benchmark
from fourmc.sequence import WINDOW, one_hot

app = typer.Typer()


def network() -> keras.Model:
    layers, ops = keras.layers, keras.ops
    bases = layers.Input((WINDOW, 4))
    pooled = layers.MaxPooling1D(2)(layers.Conv1D(150, 3, activation="relu")(bases))
    states = layers.Bidirectional(layers.LSTM(128, return_sequences=True))(pooled)
    # Additive attention of every step on every other.
    queries = ops.expand_dims(layers.Dense(32)(states), 2)
    keys = ops.expand_dims(layers.Dense(32, use_bias=False)(states), 1)
    energies = layers.Dense(1, activation="sigmoid")(ops.tanh(queries + keys))
    mixed = ops.matmul(ops.softmax(ops.squeeze(energies, 3)), states)
    features = layers.ReLU()(layers.Dropout(0.2)(layers.Flatten()(mixed)))
    return keras.Model(bases, layers.Dense(1, activation="sigmoid")(features))


@app.command()
def score(windows: int = 20_480) -> None:
    """Windows a second, at whichever batch size is fastest."""
    model = network()
    inputs = one_hot(np.random.default_rng(0).integers(4, size=(windows, WINDOW), dtype=np.uint8))
    fastest = float("inf")
    for size in (256, 1024, 2048):
        model.predict(inputs[: 2 * size], size, verbose=0)  # It traces on the first call.
        start = time.perf_counter()
        model.predict(inputs, size, verbose=0)
        fastest = min(fastest, time.perf_counter() - start)
    print(json.dumps({"windows_per_second": windows / fastest}))


@app.command()
def train(species: str, epochs: int = 20) -> None:
    """The seconds of one fit on a random nine tenths of zeng2020-1, and its AUC on the rest."""
    examples = load_benchmark(f"zeng2020-1/{species}").examples
    shuffled = examples[np.random.default_rng(0).permutation(len(examples))]
    test, training = shuffled[: len(examples) // 10], shuffled[len(examples) // 10 :]
    keras.utils.set_random_seed(0)
    model, inputs = network(), one_hot(training.windows)
    model.compile(optimizer="adam", loss="binary_crossentropy")
    start = time.perf_counter()
    model.fit(inputs, training.labels.astype(np.float32), batch_size=64, epochs=epochs, verbose=0)
    seconds = time.perf_counter() - start
    scores = model.predict(one_hot(test.windows), 1024, verbose=0).ravel()
    print(json.dumps({"seconds": seconds, "auc": roc_auc_score(test.labels, scores)}))


if __name__ == "__main__":
    app()
