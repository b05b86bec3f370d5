"""Any architecture, and the overlap-aware split, as scikit-learn objects. They need no workspace and log nothing."""

from collections.abc import Iterator
from typing import Any, Self, override

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import ClassifierTags, InputTags, Tags
from sklearn.utils.validation import check_is_fitted

from fourmc.data.dataset import Examples, Rows
from fourmc.data.frames import windows_of
from fourmc.data.splits import k_folds
from fourmc.errors import UserError
from fourmc.models.scorer import Logits, sigmoid
from fourmc.options import FitConfig, ModelConfig, TrainingConfig, Values
from fourmc.sequence import decode, presumed_mark
from fourmc.training.architecture import FitJob
from fourmc.training.members import fit_model, resolve, stops_early, with_stopping_windows
from fourmc.training.outside import load_arch
from fourmc.training.restoring import networks_in, restore

_SETTING = "settings__"


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of windows, given as text or as a table with a `sequence` column.

    `arch` and `settings` are as for `workflows.train`. A grid names one setting as `settings__NAME`. The probabilities
    are the model's own, since no windows are set aside to calibrate them.

    Example:
        >>> grid = {"settings__c": [0.5, 2]}
        >>> search = GridSearchCV(fourmc.Classifier("svm"), grid, cv=fourmc.OverlapKFold(5), scoring="roc_auc")
        >>> search.fit(table["sequence"], table["label"]).best_params_
    """

    def __init__(
        self, arch: str | type = ModelConfig.arch, settings: Values | None = None, seed: int = TrainingConfig.seed
    ) -> None:
        self.arch = arch
        self.settings = settings
        self.seed = seed

    def set_params(self, **params: Any) -> Self:
        """Set `arch`, `settings`, `seed`, or one setting as `settings__NAME`."""
        super().set_params(**{name: value for name, value in params.items() if not name.startswith(_SETTING)})
        changes = {name.removeprefix(_SETTING): value for name, value in params.items() if name.startswith(_SETTING)}
        if changes:
            self.settings = {**(self.settings or {}), **changes}
        return self

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Of the two classes in `y`, the greater is the methylated one."""
        self.classes_, examples = _examples(X, y)
        config = FitConfig(ModelConfig(load_arch(self.arch), self.settings or {}), TrainingConfig(seed=self.seed))
        config = resolve(config, examples, examples[:0])
        job = FitJob(examples, None, self.seed)
        if stops_early(config):
            job = with_stopping_windows(job)
        self.model_ = config.model
        self.mark_ = presumed_mark(decode(examples.windows[:1]))
        self.scorer_ = fit_model(config, job, examples[:0]).scorer
        return self

    def decision_function(self, X: ArrayLike) -> Logits:
        """The log-odds of each window."""
        check_is_fitted(self)
        return self.scorer_.logits(windows_of(X, self.mark_))

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Shape (n, 2), in the order of `classes_`."""
        logits = self.decision_function(X)
        return np.stack([sigmoid(-logits), sigmoid(logits)], axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likelier class of each window."""
        is_site = self.decision_function(X) > 0
        return self.classes_[is_site.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags(one_d_array=True, two_d_array=False, string=True)
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def to_keras(self) -> Any:
        """The fitted network, from one-hot windows of shape (n, 41, 4) to a logit."""
        check_is_fitted(self)
        for network in networks_in(self.model_, self.scorer_, {}):
            return restore(network, load_arch(self.arch))
        raise UserError(f"{self.model_.arch} is not a neural network.")


class OverlapKFold(BaseCrossValidator):
    """Stratified folds in which no training window shares a 20-mer, on either strand, with a held-out one.

    Every window is held out once. With the same windows and seed, these are the folds of `fourmc cv`.

    Example:
        >>> cross_val_score(fourmc.Classifier("svm"), table["sequence"], table["label"], cv=fourmc.OverlapKFold(5))
    """

    def __init__(self, n_splits: int = 5, seed: int = TrainingConfig.seed) -> None:
        if n_splits < 2:
            raise UserError(f"n_splits is {n_splits}. Use 2 or more.")
        self.n_splits = n_splits
        self.seed = seed

    @override
    def split(self, X: ArrayLike, y: ArrayLike | None = None, groups: object = None) -> Iterator[tuple[Rows, Rows]]:
        """For each fold, the rows to fit on and the rows held out. `X` must be the windows, not their encoding."""
        if y is None:
            raise UserError("OverlapKFold keeps the classes balanced, so it needs the labels. Give y.")
        return k_folds(_examples(X, y)[1], self.n_splits, "overlap-aware", self.seed)

    @override
    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """The number of folds."""
        return self.n_splits


def _examples(sequences: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, Examples]:
    windows, labels = windows_of(sequences), np.ravel(labels)
    classes = np.unique(labels)
    if len(classes) != 2 or len(labels) != len(windows):
        raise UserError(
            f"There are {len(windows):,} windows, and {len(labels):,} labels of {len(classes)} kinds. "
            "Give each window one of two labels."
        )
    return classes, Examples(windows, labels == classes[1])
