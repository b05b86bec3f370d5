"""An SVM for many windows, whose Gaussians stand only on a sample of them (Williams and Seeger 2001)."""

import numpy as np
from scipy import linalg, optimize
from sklearn.metrics.pairwise import rbf_kernel

from fourmc.data.dataset import Labels
from fourmc.features.encodings import Features
from fourmc.models.heads import Radial, Values

_JITTER = 1e-4  # Two landmarks may be the same window.
_TOLERANCE = 1e-6  # The fit ends when a step lowers the loss by less than this share.


def approximate_svm(features: Features, labels: Labels, landmarks: Features, gamma: float, c: float) -> Radial:
    """Minimises the squared hinge loss, as `LinearSVC` after `Nystroem` does, with no transformed copy of the data."""
    kernel = rbf_kernel(features, landmarks, gamma=gamma)
    means = kernel.mean(axis=0)
    kernel -= means
    among_landmarks = rbf_kernel(landmarks.astype(np.float64), gamma=gamma) + _JITTER * np.eye(len(landmarks))
    whitening = linalg.solve_triangular(linalg.cholesky(among_landmarks), np.eye(len(landmarks)))
    signs = np.where(labels, 1.0, -1.0)

    def loss_and_gradient(point: Values) -> tuple[float, Values]:
        whitened, bias = point[:-1], point[-1]
        shortfalls = np.maximum(0, 1 - signs * (kernel @ (whitening @ whitened).astype(np.float32) + bias))
        slopes = (-2 * c * signs * shortfalls).astype(np.float32)
        loss = whitened @ whitened / 2 + c * shortfalls @ shortfalls
        return loss, np.append(whitened + slopes @ kernel @ whitening, slopes.sum())

    start = np.zeros(len(landmarks) + 1)
    best = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"ftol": _TOLERANCE}).x
    weights = whitening @ best[:-1]
    return Radial(landmarks, np.array(gamma), weights, best[-1] - means @ weights)
