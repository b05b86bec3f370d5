"""Whether models differ, from their scores on the same windows."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from fourmc.data.dataset import Labels, Rows
from fourmc.evaluation.crossval import corrected_error
from fourmc.evaluation.metrics import PairedMetric, Ranking, Scores, interval, resamples
from fourmc.models.card import METRICS, Metrics, Record

_UPPER = 0.975
# Resampling looks at no more steps of a curve than this. The figures themselves are exact.
_MOST_STEPS = 4096


@dataclass(frozen=True)
class Scored:
    scores: Scores
    thresholds: Sequence[float]  # One for each fold, or just one.
    origin: str = ""  # Of another tool's scores: their column and cut-off, in words.


class Difference(Record):
    difference: float  # a - b.
    interval: tuple[float, float]  # 95%, for this pair alone.
    p: float  # Two-sided, with Holm's correction over all the pairs.
    unadjusted_p: float


class Pair(Difference):
    """Its own figures are those of `metric`."""

    a: str
    b: str
    metric: str
    by_metric: dict[str, Difference]


class Lead(Record):
    """One model's figure beside another's on the same windows."""

    metric: PairedMetric
    value: float
    other: float
    interval: tuple[float, float]  # 95%, of `value - other`.

    @property
    def difference(self) -> float:
        return self.value - self.other

    @property
    def is_better(self) -> bool:
        """Beyond the noise."""
        return self.interval[0] > 0

    @property
    def is_worse(self) -> bool:
        """Beyond the noise."""
        return self.interval[1] < 0


@dataclass(frozen=True)
class PairedTest:
    """Student's t on two models' differences over resamples or folds. Every paired interval and p comes from it."""

    error_per_spread: float  # From the standard deviation of the draws to a standard error.
    freedom: int

    def margin_and_p(self, difference: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half the 95% interval, and the two-sided p. The draws run along the first axis."""
        error = draws.std(axis=0, ddof=1) * self.error_per_spread
        p = 2 * scipy.special.stdtr(self.freedom, -np.abs(difference) / np.maximum(error, 1e-12))
        return scipy.special.stdtrit(self.freedom, _UPPER) * error, p


@dataclass(frozen=True)
class Evidence:
    """Each model's metrics, and how they vary together: over resamples, or over folds."""

    metrics: dict[str, Metrics]
    draws: dict[str, np.ndarray]  # Shape (draws, metrics).
    test: PairedTest

    def pairs(self, metric: str) -> list[Pair]:
        names = list(itertools.combinations(self.metrics, 2))
        figures = {name: np.array([getattr(each, key) for key in METRICS]) for name, each in self.metrics.items()}
        differences = np.array([figures[a] - figures[b] for a, b in names])
        draws = np.stack([self.draws[a] - self.draws[b] for a, b in names], axis=1)
        margins, unadjusted = self.test.margin_and_p(differences, draws)
        adjusted = np.apply_along_axis(holm, 0, unadjusted)
        pairs = []
        for row, (a, b) in enumerate(names):
            columns = zip(METRICS, differences[row], margins[row], adjusted[row], unadjusted[row], strict=True)
            by_metric = {
                name: Difference(difference=gap, interval=(gap - margin, gap + margin), p=p, unadjusted_p=raw)
                for name, gap, margin, p, raw in columns
            }
            pairs.append(Pair(a=a, b=b, metric=metric, by_metric=by_metric, **by_metric[metric].model_dump()))
        return pairs


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def lead(labels: Labels, scores: Scores, others: Scores, groups: Rows, metric: PairedMetric) -> Lead:
    """The lead of `scores` over `others`, with its interval from bootstrap resamples of whole groups."""
    value, other = (Ranking(labels, each).metric(metric) for each in (scores, others))
    ours, theirs = (_coarse_ranking(labels, Scored(each, [0])) for each in (scores, others))
    draws = np.array([ours.metric(metric, each) - theirs.metric(metric, each) for each in resamples(labels, groups)])
    difference = np.array(value - other)
    margin, _ = _bootstrap_test(labels, groups, len(draws)).margin_and_p(difference, draws)
    return Lead(metric=metric, value=value, other=other, interval=(difference - margin, difference + margin))


def over_groups(labels: Labels, models: Mapping[str, Scored], groups: Rows, split: str) -> Evidence:
    """All the models are measured on each bootstrap resample of whole groups."""
    rankings = {name: _coarse_ranking(labels, each) for name, each in models.items()}
    rows: dict[str, list[list[float]]] = {name: [] for name in models}
    for counts in resamples(labels, groups):
        weights = counts.astype(np.float64)
        for name, ranking in rankings.items():
            rows[name].append(_in_order(ranking.metrics(weights)))
    draws = {name: np.array(each) for name, each in rows.items()}
    metrics = {}
    for name, each in models.items():
        exact = _in_order(Ranking(labels, each.scores, each.thresholds[0]).metrics())
        shifted = draws[name] + np.subtract(exact, _in_order(rankings[name].metrics()))
        metrics[name] = _metrics(exact, [interval(column) for column in shifted.T], labels, each, split)
    return Evidence(metrics, draws, _bootstrap_test(labels, groups, len(next(iter(draws.values())))))


def over_folds(labels: Labels, models: Mapping[str, Scored], folds: Rows, held_out: float, split: str) -> Evidence:
    """Nadeau and Bengio's corrected t test. `folds` count from 0, and each holds out the share `held_out`."""
    count = int(folds.max()) + 1
    error_per_spread = corrected_error(count, held_out)
    metrics, draws = {}, {}
    for name, each in models.items():
        rankings = (
            Ranking(labels[folds == fold], each.scores[folds == fold], each.thresholds[fold]) for fold in range(count)
        )
        draws[name] = np.array([_in_order(ranking.metrics()) for ranking in rankings])
        means = draws[name].mean(axis=0)
        margins = scipy.special.stdtrit(count - 1, _UPPER) * error_per_spread * draws[name].std(axis=0, ddof=1)
        lows = np.maximum(means - margins, [-1 if key == "mcc" else 0 for key in METRICS])
        intervals = list(zip(lows, np.minimum(means + margins, 1), strict=True))
        metrics[name] = _metrics(means.tolist(), intervals, labels, each, split)
    return Evidence(metrics, draws, PairedTest(error_per_spread, count - 1))


def _bootstrap_test(labels: Labels, groups: Rows, draws: int) -> PairedTest:
    """A spread is known only as well as the rarer class's groups, or the resamples, can tell it."""
    units = max(2, min(len(np.unique(groups[labels])), len(np.unique(groups[~labels])), draws))
    return PairedTest(float(np.sqrt(units / (units - 1))), units - 1)


def _coarse_ranking(labels: Labels, model: Scored) -> Ranking:
    scores, threshold = model.scores, model.thresholds[0]
    if labels.sum() > _MOST_STEPS:
        steps = np.sort(scores[labels])[:: labels.sum() // _MOST_STEPS]
        edges = np.unique([-np.inf, threshold, *steps])
        scores = edges[np.searchsorted(edges, scores, "right") - 1]
    return Ranking(labels, scores, threshold)


def _in_order(figures: Mapping[str, float]) -> list[float]:
    return [figures[name] for name in METRICS]


def _metrics(
    figures: Sequence[float], intervals: Sequence[tuple[float, float]], labels: Labels, model: Scored, split: str
) -> Metrics:
    return Metrics(
        **dict(zip(METRICS, figures, strict=True)),
        intervals=dict(zip(METRICS, intervals, strict=True)),
        threshold=float(np.mean(model.thresholds)),
        windows=len(labels),
        positives=int(labels.sum()),
        split=split,
    )
