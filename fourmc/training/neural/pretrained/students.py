"""A species' shipped model: the base, trained further on that species, distilled into a lookup network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from fourmc.data.catalogue import benchmark_mark, main_benchmark
from fourmc.data.corpus import Corpus
from fourmc.data.dataset import Examples
from fourmc.data.species import Target
from fourmc.models.card import Record
from fourmc.models.scorer import Logits, Scorer
from fourmc.sequence import Windows
from fourmc.training.architecture import FitJob, LogitSource
from fourmc.training.neural.lookup import LookupSettings
from fourmc.training.neural.pretrained.base import BaseNetwork, BaseSettings
from fourmc.training.neural.pretrained.pretraining import pretrain
from fourmc.training.neural.pretrained.tasks import genome_task
from fourmc.training.registry import settings_class

_FINE_TUNING = {"epochs": 3, "learning_rate": 0.001, "weight_decay": 0.05, "batch_size": 128}
# The student's windows are recombined from real ones. A few hundred would show it too little of the teacher.
_FEWEST_PARENTS = 10_000
_MOST_GENOMIC_PARENTS = 100_000


class StudentRecipe(Record):
    fine_tuning: dict[str, Any] | None = None  # Settings of the further training, if any.
    # The teacher's logit is this much that of sites against real genome, and the rest that of the benchmark.
    genome_weight: float = Field(0.5, ge=0, le=1)
    # Taken off the teacher's log-odds. A student follows best near zero, and a scan's cut-off lies well above it.
    offset: float = 0
    partners: dict[str, dict[str, Any]] = Field(default_factory=dict)  # Fitted on the species alone, averaged in.
    student: dict[str, Any] = Field(default_factory=dict)  # Settings of `lookup`.


@dataclass(frozen=True)
class Teacher:
    network: BaseNetwork
    target: Target
    task_weights: Mapping[str, float]
    partners: Sequence[Scorer]
    offset: float = 0

    def logits(self, windows: Windows) -> Logits:
        by_task = self.network.logits(windows, self.target)
        mixed = np.sum([weight * by_task[task] for task, weight in self.task_weights.items()], axis=0)
        members = [mixed, *(partner.logits(windows) for partner in self.partners)]
        return np.asarray(np.mean(members, axis=0) - self.offset, np.float32)


def fit_teacher(base: BaseNetwork, corpus: Corpus, target: Target, recipe: StudentRecipe, seed: int = 0) -> Teacher:
    network = base
    if recipe.fine_tuning is not None:
        settings = BaseSettings.parse(base.settings.model_dump() | _FINE_TUNING | recipe.fine_tuning)
        network = pretrain(corpus.only(target), settings, seed=seed, start=base)
    benchmark = main_benchmark(str(target))
    weights = {benchmark: 1.0}
    if target in corpus.genomic_negatives:
        weights = {benchmark: 1 - recipe.genome_weight, genome_task(target): recipe.genome_weight}
    job = FitJob(corpus.examples_of(target), None, seed)
    partners = [settings_class(arch).parse(settings).fit(job).export() for arch, settings in recipe.partners.items()]
    return Teacher(network, target, weights, partners, recipe.offset)


def fit_student(teacher: LogitSource, corpus: Corpus, target: Target, recipe: StudentRecipe, seed: int = 0) -> Scorer:
    job = FitJob(_parents(corpus, target, np.random.default_rng(seed)), None, seed, teacher=teacher)
    return LookupSettings.parse(recipe.student).fit(job).export()


def _parents(corpus: Corpus, target: Target, random: np.random.Generator) -> Examples:
    parts = [corpus.examples_of(target)]
    if (missing := _FEWEST_PARENTS - len(parts[0])) > 0:
        everything = Examples.join(each for name, each in corpus.train.items() if benchmark_mark(name) == target.mark)
        parts.append(everything[random.permutation(len(everything))[:missing]])
    if target in corpus.genomic_negatives:
        windows = random.permutation(corpus.genomic_negatives[target])[:_MOST_GENOMIC_PARENTS]
        parts.append(Examples(windows, np.zeros(len(windows), bool)))
    return Examples.join(parts)
