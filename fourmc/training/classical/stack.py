"""Deep4mC's stack: six classifiers feed their probabilities to the same six, round after round."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np
from pydantic import Field

from fourmc import progress
from fourmc.data.splits import k_folds
from fourmc.evaluation.metrics import ranking_score
from fourmc.features.encodings import Features
from fourmc.models.heads import Head
from fourmc.models.tabular import Columns, TabularScorer, probabilities
from fourmc.training.architecture import Dimension, Exported, FitJob, Fitted
from fourmc.training.classical.classifiers import ClassifierSettings, TabularSettings
from fourmc.training.registry import settings_class

MEMBERS = ("adaboost", "gradient-boosting", "logistic-regression", "random-forest", "sgd", "svm")


@dataclass(frozen=True)
class Rounds:
    inputs: list[Features]  # Of each round, for every training window. After the first they are out of fold.
    scores: np.ndarray  # (rounds, members): the mean over the folds.


class StackSettings(TabularSettings):
    space: ClassVar[Mapping[str, Dimension]] = {"rounds": (2, 3, 4, 5), "select": (False, True)}

    rounds: int = Field(5, ge=1, le=5)  # At most. The first round reads the encodings.

    def run_rounds(self, job: FitJob, columns: Columns) -> Rounds:
        examples, features = job.train, columns.of(job.train.windows)
        splits = list(k_folds(examples, self.inner_folds, job.split, job.seed))
        inputs, scores = [], []
        for _ in progress.track(range(self.rounds), "Stacking"):
            outputs = np.empty((len(examples), len(MEMBERS)), np.float32)
            for fitted, held_out in splits:
                heads = [_head(member, features[fitted], examples.labels[fitted], job.seed) for member in MEMBERS]
                outputs[held_out] = probabilities(heads, features[held_out])
            inputs.append(features)
            scores.append([[ranking_score(examples[rows], column[rows]) for _, rows in splits] for column in outputs.T])
            features = outputs
        return Rounds(inputs, np.mean(scores, axis=2))

    def fit(self, job: FitJob) -> Fitted:
        columns = self.columns(job)
        rounds = self.run_rounds(job, columns)
        last, winner = divmod(int(rounds.scores.argmax()), len(MEMBERS))
        members = [MEMBERS] * last + [(MEMBERS[winner],)]
        heads = [
            [_head(member, features, job.train.labels, job.seed) for member in names]
            for names, features in zip(members, rounds.inputs, strict=False)
        ]
        return Exported(TabularScorer(columns, heads))


def _head(member: str, features: Features, labels: np.ndarray, seed: int) -> Head:
    return cast(ClassifierSettings, settings_class(member)()).head(features, labels, seed)
