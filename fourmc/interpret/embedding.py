"""Two-dimensional maps of what layers output."""

import warnings
from collections.abc import Mapping

import numpy as np

_FILTERS_SHOWN = 3


def umap_of_layers(outputs: Mapping[str, np.ndarray]) -> dict[str, list[list[float]]]:
    """Of each layer, and of the first convolution's most active filters, with the DeepDNA4mC paper's settings."""
    with warnings.catch_warnings(action="ignore"):
        from sklearn.metrics import pairwise_distances
        from umap import UMAP

        views = {name: output.reshape(len(output), -1) for name, output in outputs.items()}
        name, first = next(iter(outputs.items()))
        if name.startswith("convolution"):
            active = np.argsort(-first.var(axis=0).sum(axis=0))[:_FILTERS_SHOWN]
            views |= {f"{name}, filter {number + 1}": first[..., number] for number in active}
        mapper = UMAP(n_neighbors=15, min_dist=0.1, metric="precomputed", n_epochs=200, random_state=0)
        return {name: mapper.fit_transform(pairwise_distances(view)).round(3).tolist() for name, view in views.items()}
