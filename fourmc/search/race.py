"""The one search loop. Trials race over the same folds; only the fitting goes to the workers.

A trial is drawn from the results of all but the latest few, is judged only against trials with lower numbers, and is
recorded in its turn. So a search gives the same result however many workers run it, and however fast.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from fourmc.data.partition import Partition
from fourmc.evaluation.crossval import make_folds
from fourmc.evaluation.held_out import OutOfFold
from fourmc.evaluation.metrics import ranking_metric, ranking_score
from fourmc.options import FitConfig, ModelConfig
from fourmc.parallel import INLINE, Workers, is_lost_worker
from fourmc.search.pruning import Rungs, prune, rung_sizes
from fourmc.search.study import OpenTrial, Study
from fourmc.search.trial import Attempt, Task, TrialRecord, attempt
from fourmc.training.architecture import Epoch
from fourmc.training.folds import FoldFit, fit_fold
from fourmc.training.members import architecture
from fourmc.training.trainer import FitPlan, Trained, from_folds, train_model, without_test

OPEN_TRIALS = 4


class Recorder(Protocol):
    def started(self, number: int, name: str, plan: FitPlan) -> None: ...

    def ended(self, record: TrialRecord, epochs: Sequence[Epoch], trained: Trained | None) -> None:
        """Keep the trial, and add its record to the study."""


@dataclass
class _Runner:
    """A trial in the race."""

    trial: OpenTrial
    plan: FitPlan
    kind: str
    can_be_pruned: bool
    rungs: Rungs = field(default_factory=Rungs)
    tasks: list[Task] = field(default_factory=list)  # All that it has been given, in order.
    waiting: deque[int] = field(default_factory=deque)
    attempts: dict[int, Attempt] = field(default_factory=dict)
    suspects: set[int] = field(default_factory=set)  # Tasks that were running when a worker died.
    started: bool = False
    ending: Attempt | None = None

    def add(self, task: Task) -> None:
        self.waiting.append(len(self.tasks))
        self.tasks.append(task)

    def is_judged(self, rung: int) -> bool:
        return bool(self.ending) or (self.rungs.won if self.can_be_pruned else len(self.rungs.scores)) > rung


class Race:
    def __init__(
        self,
        study: Study,
        plan: Callable[[ModelConfig], FitPlan],
        shared: FitConfig,
        partition: Partition,
        recorder: Recorder,
        prune: bool,
    ) -> None:
        """`shared` has the folds and the seed of every trial."""
        self._study = study
        self._plan = plan
        self._train = partition.train
        self._recorder = recorder
        self._prune = prune
        self._folds = make_folds(shared.folds, partition.train, partition.info.split, shared.training.seed)
        self._rungs = rung_sizes(len(self._folds))
        self._runners: deque[_Runner] = deque()
        self._running: dict[Future[Attempt], tuple[_Runner, int]] = {}

    def run(self, total: int, workers: Workers, seconds: float | None = None) -> None:
        """Go on until the study has `total` trials, or `seconds` have passed."""
        study, deadline = self._study, time.monotonic() + (seconds or float("inf"))
        workers = workers.for_tasks(min(study.width, total - len(study.records)) * max(1, len(self._folds)))
        while True:
            if time.monotonic() > deadline and (study.records or (self._runners and self._runners[0].started)):
                self._runners = deque(runner for runner in self._runners if runner.started)
                total = 0
            while len(self._runners) < min(study.width, total - len(study.records)):
                self._open()
            if not self._runners:
                return
            for runner in self._runners:
                self._advance(runner)
            if self._runners[0].ending:
                if workers is not INLINE:
                    self._submit(workers)  # They should not wait for the logging.
                self._record(self._runners.popleft())
            else:
                self._submit(workers)
                self._collect(workers)

    def _open(self) -> None:
        """The first trial of each kind always finishes."""
        trial = self._study.ask()
        plan = self._plan(trial.model)
        kind = f"{trial.model.arch} {architecture(plan.config.model).variant}".strip()
        earlier = {record.kind for record in self._study.records} | {runner.kind for runner in self._runners}
        self._runners.append(_Runner(trial, plan, kind, can_be_pruned=self._prune and kind in earlier))

    def _advance(self, runner: _Runner) -> None:
        """Once its tasks are done, end a trial or give it the next ones."""
        if runner.ending or len(runner.attempts) < len(runner.tasks):
            return
        attempts, folds = [runner.attempts[index] for index in range(len(runner.tasks))], len(self._folds)
        failed = [each for each in attempts if each.state == "failed"]
        if failed or len(attempts) > folds:
            runner.ending = failed[0] if failed else attempts[-1]
            return
        fits, scores = [each.value for each in attempts], runner.rungs.scores
        scores += [self._score(fits[:size]) for size in self._rungs[len(scores) :] if size <= len(fits)]
        if len(fits) == folds:
            runner.add(self._final_task(runner.plan, fits))
        elif not fits or self._passes_rung(runner):
            stops = self._rungs[len(scores) :] if runner.can_be_pruned else []
            for number in range(len(fits), min(stops, default=folds)):
                runner.add(self._fold_task(runner.plan, number))

    def _score(self, fits: list[FoldFit]) -> float:
        rows, logits = OutOfFold.join([fit.rows for fit in fits], [fit.logits for fit in fits]).by_row()
        return ranking_score(self._train[rows], logits, ranking_metric(self._train))

    def _passes_rung(self, runner: _Runner) -> bool:
        """False also while an earlier trial has yet to be judged here."""
        ahead = [each for each in self._runners if each.trial.number < runner.trial.number]
        if not all(each.is_judged(runner.rungs.won) for each in ahead):
            return False
        earlier = [record.rungs for record in self._study.records] + [each.rungs for each in ahead]
        if reason := prune(runner.rungs, earlier):
            runner.ending = Attempt("pruned", reason=reason)
            return False
        runner.rungs.won += 1
        return True

    def _fold_task(self, plan: FitPlan, number: int) -> Task:
        """The first fold gives the learning curves."""
        partition, fold = without_test(plan.partition), self._folds[number]
        fit = partial(fit_fold, plan.config, partition, fold, initial_weights=plan.weights)
        return fit if number == 0 else lambda _: fit()

    def _final_task(self, plan: FitPlan, fits: list[FoldFit]) -> Task:
        config, partition = plan.config, without_test(plan.partition)
        if not fits:
            return partial(train_model, config, partition, initial_weights=plan.weights)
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
                    self._recorder.started(runner.trial.number, runner.trial.model.arch, runner.plan)
                    runner.started = True
                future = workers.executor.submit(attempt, runner.tasks[runner.waiting.popleft()])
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
        trial, ending = runner.trial, runner.ending
        assert ending
        record = TrialRecord(
            number=trial.number,
            state=ending.state,
            arch=str(trial.model.arch),
            settings=dict(runner.plan.config.model.settings),
            score=ending.value and ending.value.score,
            seconds=sum(each.seconds for each in runner.attempts.values()),
            reason=ending.reason,
            params=trial.params,
            kind=runner.kind,
            rungs=runner.rungs,
        )
        self._recorder.ended(record, runner.attempts[0].epochs, ending.value)
