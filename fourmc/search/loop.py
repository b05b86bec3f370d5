"""The one search loop. It samples and records here, and only the fitting goes to the workers."""

from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Protocol

from fourmc.data.partition import Partition
from fourmc.parallel import INLINE, Workers
from fourmc.search.pruning import Bar
from fourmc.search.study import OpenTrial, Study, TrialRecord
from fourmc.search.trial import Outcome, run_trial
from fourmc.training.recipe import Recipe, Regimen


class Recorder(Protocol):
    def started(self, number: int, recipe: Recipe) -> None: ...

    def ended(self, number: int, outcome: Outcome) -> str:
        """Keep the outcome, and return the id under which it is kept. Only then does the study count the trial."""

    def counted(self, record: TrialRecord, study: Study) -> None: ...


def run_search(
    study: Study,
    trials: int,
    regimen: Regimen,
    partition: Partition,
    recorder: Recorder,
    prune: bool = True,
    workers: Workers = INLINE,
) -> None:
    """Go on until the study has `trials` in all, or its grid is used up."""
    partition = replace(partition, test=partition.test[:0])
    running: dict[Future[Outcome], OpenTrial] = {}
    while len(study.records) < min(trials, study.size or trials):
        while len(running) < min(workers.size, min(trials, study.size or trials) - len(study.records)):
            trial = study.ask()
            recipe = regimen.recipe(trial.arch, trial.settings)
            recorder.started(trial.number, recipe)
            running[workers.executor.submit(run_trial, recipe, partition, study.bar if prune else Bar())] = trial
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            trial, outcome = running.pop(future), future.result()
            recorder.counted(study.tell(trial, outcome, recorder.ended(trial.number, outcome)), study)
