"""Deep4mC's eight classifiers. Each is fitted by scikit-learn and kept as plain arrays."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, field_validator
from sklearn import ensemble, linear_model, svm, tree
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from fourmc import progress
from fourmc.cores import available_cores
from fourmc.data.dataset import Labels
from fourmc.errors import UserError
from fourmc.features.encodings import Features, parse_encodings
from fourmc.models.heads import Head, Linear, Neighbours, Radial, Trees
from fourmc.models.tabular import Columns, TabularScorer
from fourmc.training.architecture import Dimension, Exported, FitJob, Fitted, FloatRange, Settings
from fourmc.training.classical.columns import fit_columns, select_columns
from fourmc.training.classical.conversion import fit_estimator
from fourmc.training.classical.landmarks import approximate_svm

BEST_FOUR = "binary+eiip+enac+ncp"
# The exact SVM's time grows with the square of the windows. Past this many, landmarks stand in for support vectors.
_LARGEST_EXACT_SVM, _LANDMARKS = 10_000, 1500
# The neighbours are the model, so their number bounds its size and its scoring time.
_MOST_NEIGHBOURS_KEPT = 20_000


class TabularSettings(Settings):
    encoding: str = BEST_FOUR
    select: bool = False  # Run two-step feature selection inside the fit.
    inner_folds: int = Field(5, ge=2)

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        return "+".join(parse_encodings(encoding))

    def columns(self, job: FitJob) -> Columns:
        if not self.select:
            return fit_columns(job.train, self.encoding)
        selection = select_columns(job.train, self.encoding, self.inner_folds, job.split, job.seed)
        return fit_columns(job.train, self.encoding, selection.chosen)


class ClassifierSettings(TabularSettings):
    """Subclass it to bring a scikit-learn classifier, which is fitted on the scaled columns of `encoding`.

    Example:
        >>> class Trees(fourmc.ClassifierSettings):
        ...     space = {"trees": fourmc.IntRange(20, 200)}
        ...     trees: int = 50
        ...
        ...     def build(self):
        ...         return ExtraTreesClassifier(self.trees)
        >>> workflows.train("lin2017/E.coli", arch=Trees)
    """

    def build(self) -> Any:
        """A new, unfitted classifier or pipeline."""
        raise UserError(f"{type(self).__name__} has no method `build`. Add one that returns a classifier.")

    def head(self, features: Features, labels: Labels, seed: int) -> Head:
        """Ours override this, to be kept as plain arrays."""
        return fit_estimator(self.build(), features, labels, seed)

    def fit(self, job: FitJob) -> Fitted:
        columns = self.columns(job)
        with progress.stage("Training the classifier"):
            head = self.head(columns.of(job.train.windows), job.train.labels, job.seed)
        return Exported(TabularScorer(columns, [[head]]))


class AdaBoostSettings(ClassifierSettings):
    space: ClassVar[Mapping[str, Dimension]] = {
        "trees": (50, 100, 200),
        "depth": (1, 2, 3),
        "learning_rate": FloatRange(0.1, 1, log=True),
    }

    trees: int = Field(100, ge=1)
    depth: int = Field(2, ge=1)
    learning_rate: float = Field(0.5, gt=0)

    def head(self, features: Features, labels: Labels, seed: int) -> Head:
        base = tree.DecisionTreeClassifier(max_depth=self.depth, max_features="sqrt")
        model = ensemble.AdaBoostClassifier(
            base, n_estimators=self.trees, learning_rate=self.learning_rate, random_state=seed
        ).fit(features, labels)
        trees = [estimator.tree_ for estimator in model.estimators_]
        votes = [np.where(each.value[:, 0].argmax(axis=1), 1, -1) for each in trees]
        # Each tree's weight is on the scale of log-odds already; scikit-learn only rescales the sum.
        return _trees(trees, [weight * vote for weight, vote in zip(model.estimator_weights_, votes, strict=False)])


class DecisionTreeSettings(ClassifierSettings):
    space: ClassVar[Mapping[str, Dimension]] = {"depth": (4, 6, 8, 12, 20), "leaf_size": (5, 10, 20, 50)}

    depth: int = Field(8, ge=1)
    leaf_size: int = Field(20, ge=1)

    def head(self, features: Features, labels: Labels, seed: int) -> Head:
        model = tree.DecisionTreeClassifier(max_depth=self.depth, min_samples_leaf=self.leaf_size, random_state=seed)
        return _vote_of_trees([model.fit(features, labels).tree_])


class GradientBoostingSettings(ClassifierSettings):
    space: ClassVar[Mapping[str, Dimension]] = {
        "trees": (50, 100, 200, 300),
        "depth": (2, 3, 4, 6),
        "learning_rate": FloatRange(0.03, 0.3, log=True),
    }
    # The defaults suit a few thousand windows, and these suit tens of thousands.
    starts: ClassVar[tuple[Mapping[str, Any], ...]] = ({"trees": 200, "depth": 6},)

    trees: int = Field(100, ge=1)
    depth: int = Field(4, ge=1)
    learning_rate: float = Field(0.1, gt=0)

    def head(self, features: Features, labels: Labels, seed: int) -> Head:
        model = ensemble.GradientBoostingClassifier(
            n_estimators=self.trees,
            max_depth=self.depth,
            learning_rate=self.learning_rate,
            max_features="sqrt",
            random_state=seed,
        ).fit(features, labels)
        trees = [estimator.tree_ for estimator in model.estimators_[:, 0]]
        values = [self.learning_rate * each.value[:, 0, 0] for each in trees]
        values[0] += np.log(labels.sum() / (~labels).sum())
        return _trees(trees, values)


class KnnSettings(ClassifierSettings):
    space: ClassVar[Mapping[str, Dimension]] = {"neighbours": (5, 11, 25, 51, 101)}

    neighbours: int = Field(25, ge=1)

    def head(self, features: Features, labels: Labels, seed: int) -> Head:
        kept = np.random.default_rng(seed).permutation(len(labels))[:_MOST_NEIGHBOURS_KEPT]
        return Neighbours(features[kept], labels[kept], np.array(min(self.neighbours, len(kept))))


class LogisticRegressionSettings(ClassifierSettings):
    space: ClassVar[Mapping[str, Dimension]] = {"c": FloatRange(0.01, 100, log=True, points=5)}

    c: float = Field(0.3, gt=0)

    def head(self, features: Features, labels: Labels, seed: int) -> Head:  # noqa: ARG002
        return _linear(linear_model.LogisticRegression(alpha=1 / self.c, max_iter=300), features, labels)


class RandomForestSettings(ClassifierSettings):
    space: ClassVar[Mapping[str, Dimension]] = {"trees": (50, 100, 200), "leaf_size": (1, 3, 5, 10)}

    trees: int = Field(100, ge=1)
    leaf_size: int = Field(3, ge=1)

    def head(self, features: Features, labels: Labels, seed: int) -> Head:
        model = ensemble.RandomForestClassifier(
            self.trees, min_samples_leaf=self.leaf_size, n_jobs=available_cores(), random_state=seed
        )
        return _vote_of_trees([estimator.tree_ for estimator in model.fit(features, labels).estimators_])


class SgdSettings(ClassifierSettings):
    space: ClassVar[Mapping[str, Dimension]] = {
        "alpha": FloatRange(1e-4, 0.1, log=True, points=4),
        "l1_ratio": FloatRange(0, 0.3),
    }

    alpha: float = Field(0.003, gt=0)
    l1_ratio: float = Field(0.05, ge=0, le=1)

    def head(self, features: Features, labels: Labels, seed: int) -> Head:
        model = linear_model.SGDClassifier(
            "log_loss", penalty="elasticnet", alpha=self.alpha, l1_ratio=self.l1_ratio, max_iter=100, random_state=seed
        )
        return _linear(model, features, labels)


class SvmSettings(ClassifierSettings):
    space: ClassVar[Mapping[str, Dimension]] = {
        "c": FloatRange(0.25, 8, log=True),
        "gamma": FloatRange(0.1, 2, log=True),
    }

    c: float = Field(1, gt=0)
    gamma: float = Field(1, gt=0)  # In units of one over the columns' total variance.

    def head(self, features: Features, labels: Labels, seed: int) -> Head:
        gamma = self.gamma / (float(features.var(axis=0).sum()) or 1)
        if len(labels) <= _LARGEST_EXACT_SVM:
            kernel = rbf_kernel(features.astype(np.float64), gamma=gamma)  # libsvm would copy any other type.
            model = svm.SVC(C=self.c, kernel="precomputed").fit(kernel, labels)
            return Radial(features[model.support_], np.array(gamma), model.dual_coef_[0], model.intercept_[0])
        landmarks = features[np.random.default_rng(seed).permutation(len(features))[:_LANDMARKS]]
        return approximate_svm(features, labels, landmarks, gamma, self.c)


def _linear(model: Any, features: Features, labels: Labels) -> Linear:
    # The limits on iterations are deliberate. A fit that reaches one is judged by its score, like any other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(features, labels)
    return Linear(model.coef_[0].astype(np.float64), model.intercept_[0].astype(np.float64))


def _vote_of_trees(trees: Sequence[Any]) -> Trees:
    return _trees(trees, [each.value[:, 0, 1] / len(trees) for each in trees], sums_to_probability=True)


def _trees(trees: Sequence[Any], values: Sequence[np.ndarray], sums_to_probability: bool = False) -> Trees:
    sizes = [each.node_count for each in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left, right, column, threshold = (
        np.concatenate([getattr(each, name) for each in trees])
        for name in ("children_left", "children_right", "feature", "threshold")
    )
    left, right = (np.where(child < 0, -1, child + roots.repeat(sizes)).astype(np.int32) for child in (left, right))
    return Trees(
        roots.astype(np.int32),
        left,
        right,
        column.astype(np.int32),
        threshold,
        np.concatenate(values),
        np.array(sums_to_probability),
    )
