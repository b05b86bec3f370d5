"""The one search loop. Trials race over the same folds; only the fitting goes to the workers.

A trial is drawn from the results of all but the latest few, is judged only against trials with lower numbers, and is
recorded in its turn. So a search gives the same result however many workers run it, and however fast.
"""

import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from fourmc.data.partition import Partition
from fourmc.evaluation.crossval import make_folds
from fourmc.evaluation.held_out import OutOfFold
from fourmc.evaluation.metrics import chance_score, ranking_metric, ranking_score
from fourmc.options import FitConfig
from fourmc.parallel import Workers, is_lost_worker
from fourmc.search.pruning import MedianPruner, Progress, estimate_score, prune_at_rung, rung_sizes
from fourmc.search.study import OpenTrial, Study, TrialRecord
from fourmc.search.trial import Attempt, Outcome, Task, attempt
from fourmc.training.folds import FoldFit, fit_fold
from fourmc.training.members import architecture, resolve
from fourmc.training.trainer import from_folds, train_model, without_test

OPEN_TRIALS = 4


class Recorder(Protocol):
    def started(self, number: int, config: FitConfig) -> None: ...

    def ended(self, number: int, outcome: Outcome) -> str:
        """Keep the outcome, and return the id under which it is kept. Only then does the study count the trial."""

    def counted(self, record: TrialRecord) -> None:
        """From now on the trial will not run again, so it may be shown as finished."""


@dataclass
class _Runner:
    """A trial in the race."""

    trial: OpenTrial
    config: FitConfig
    progress: Progress
    pruner: MedianPruner
    tasks: list[Task] = field(default_factory=list)  # All that it has been given, in order.
    waiting: deque[int] = field(default_factory=deque)
    attempts: dict[int, Attempt] = field(default_factory=dict)
    suspects: set[int] = field(default_factory=set)  # Tasks that were running when a worker died.
    started: bool = False
    ending: Attempt | None = None

    def add(self, task: Task) -> None:
        self.waiting.append(len(self.tasks))
        self.tasks.append(task)


class Race:
    def __init__(
        self, study: Study, config: FitConfig, partition: Partition, recorder: Recorder, prune: bool, width: int
    ) -> None:
        """Each trial puts its own model into `config`. Up to `width` trials are open at once."""
        self._study = study
        self._config = config
        self._partition = without_test(partition)
        self._recorder = recorder
        self._prune = prune
        self._width = width
        self._folds = make_folds(config.folds, partition.train, partition.info.split, config.training.seed)
        self._rungs = rung_sizes(len(self._folds)) if prune else [len(self._folds)]
        self._runners: deque[_Runner] = deque()
        self._running: dict[Future[Attempt], tuple[_Runner, int]] = {}

    def run(self, trials: int, workers: Workers, seconds: float | None = None) -> None:
        """Go on until the study has `trials` in all, its space is used up, or `seconds` have passed."""
        wanted = min(trials, self._study.size or trials)
        deadline = time.monotonic() + (seconds or float("inf"))
        to_open = min(self._width, wanted - len(self._study.records))
        workers = workers.for_tasks(to_open * max(1, len(self._folds) - 1))
        while True:
            if time.monotonic() > deadline and (self._study.records or self._runners[0].started):
                self._runners = deque(runner for runner in self._runners if runner.started)
                wanted = 0
            while len(self._runners) < min(self._width, wanted - len(self._study.records)):
                self._open()
            if not self._runners:
                return
            for runner in self._runners:
                self._advance(runner)
            if self._runners[0].ending:
                self._record(self._runners.popleft())
            else:
                self._submit(workers)
                self._collect(workers)

    def _open(self) -> None:
        trial = self._study.ask()
        partition = self._partition
        config = resolve(replace(self._config, model=trial.model), partition.train, partition.pooled)
        kind = f"{config.model.arch} {architecture(config.model).variant}".strip()
        pruner = MedianPruner.of(kind, self._study.progress if self._prune else [])
        self._runners.append(_Runner(trial, config, Progress(kind), pruner))

    def _advance(self, runner: _Runner) -> None:
        """Once its tasks are done, end a trial or give it the next ones."""
        if runner.ending or len(runner.attempts) < len(runner.tasks):
            return
        attempts = [runner.attempts[index] for index in range(len(runner.tasks))]
        if attempts:
            runner.progress.curve = list(attempts[0].curve)
            runner.progress.finished_first_fit = attempts[0].state == "complete"
        if stopped := [each for each in attempts if each.state != "complete"]:
            runner.ending = stopped[0]
        elif len(attempts) > len(self._folds):
            runner.ending = attempts[-1]
        elif len(attempts) == len(self._folds):
            runner.add(self._final_task(runner.config, [each.value for each in attempts]))
        elif not attempts or self._passes_rung(runner, [each.value for each in attempts]):
            for number in range(len(attempts), self._rungs[len(runner.progress.rungs)]):
                runner.add(self._fold_task(runner.config, number))

    def _passes_rung(self, runner: _Runner, fits: list[FoldFit]) -> bool:
        """False also while an earlier trial of its kind has yet to be judged here."""
        progress, rung = runner.progress, self._rungs.index(len(fits))
        if len(progress.rungs) == rung:
            rows, logits = OutOfFold.join([fit.rows for fit in fits], [fit.logits for fit in fits]).by_row()
            train = self._partition.train
            progress.rungs.append(ranking_score(train[rows], logits, ranking_metric(train)))
        ahead = [each for each in self._runners if each.trial.number < runner.trial.number]
        rivals = [each for each in ahead if each.progress.kind == progress.kind]
        if any(not each.ending and each.progress.rungs_passed <= rung for each in rivals):
            return False
        if reason := prune_at_rung(progress, [*self._study.progress, *(each.progress for each in rivals)]):
            runner.ending = Attempt("pruned", reason=reason)
            return False
        progress.rungs_passed += 1
        return True

    def _fold_task(self, config: FitConfig, number: int) -> Task:
        fit = partial(fit_fold, config, self._partition, self._folds[number])
        return fit if number == 0 else lambda _: fit()

    def _final_task(self, config: FitConfig, fits: list[FoldFit]) -> Task:
        partition = self._partition
        if not fits:
            return partial(train_model, config, partition)
        return lambda _: from_folds(config, partition, fits)

    def _submit(self, workers: Workers) -> None:
        """The oldest trial's tasks go first. A suspect runs alone, so that a second death is surely its own."""
        for runner in self._runners:
            while runner.waiting and len(self._running) < workers.size:
                index = runner.waiting[0]
                has_suspect = any(task in owner.suspects for owner, task in self._running.values())
                if has_suspect or (index in runner.suspects and self._running):
                    return
                if not runner.started:
                    self._recorder.started(runner.trial.number, runner.config)
                    runner.started = True
                future = workers.executor.submit(attempt, runner.tasks[runner.waiting.popleft()], runner.pruner)
                self._running[future] = runner, index

    def _collect(self, workers: Workers) -> None:
        done = wait(self._running, return_when=FIRST_COMPLETED).done
        if any(is_lost_worker(future.exception()) for future in done):
            done = wait(self._running).done
            workers.recover()
        for future in done:
            runner, index = self._running.pop(future)
            if not is_lost_worker(future.exception()):
                runner.attempts[index] = future.result()
            elif index in runner.suspects:
                runner.attempts[index] = Attempt("failed", reason="its process was killed, perhaps for memory")
            else:
                runner.suspects.add(index)
                runner.waiting.appendleft(index)

    def _record(self, runner: _Runner) -> None:
        ending = runner.ending
        assert ending
        score = None
        if ending.state == "complete":
            score = ending.value.score
        elif ending.state == "pruned":
            score = estimate_score(runner.progress, self._study.completed)
        outcome = Outcome(
            ending.state,
            chance_score(self._partition.validation) if score is None else score,
            runner.progress,
            ending.reason,
            sum(each.seconds for each in runner.attempts.values()),
            runner.attempts[0].epochs,
            ending.value,
        )
        run_id = self._recorder.ended(runner.trial.number, outcome)
        trial = replace(runner.trial, model=runner.config.model)
        self._recorder.counted(self._study.tell(trial, outcome, run_id))
