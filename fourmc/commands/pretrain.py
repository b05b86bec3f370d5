"""The `pretrain` step: fit a base network on the whole catalogue."""

import logging
import math
import shutil
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from fourmc.commands.train import train
from fourmc.data.catalogue import benchmark_mark, published_odds, target_of
from fourmc.data.corpus import Corpus, load_corpus
from fourmc.data.seen import SEEN_FILE
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.metrics import measure
from fourmc.evaluation.neighbour import NeighbourRule, rule_on_test_part
from fourmc.evaluation.result import Result
from fourmc.evaluation.thresholds import fit_calibration
from fourmc.fingerprint import digest, fingerprint
from fourmc.formats.atomic import atomic_path
from fourmc.models.card import Metrics
from fourmc.models.predictor import calibrated
from fourmc.options import BASE, DataConfig, FitConfig, Values
from fourmc.sequence import MARK
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run
from fourmc.training.fine_tuning import BASE_FILE
from fourmc.training.neural.pretrained.base import BaseNetwork, BaseSettings
from fourmc.training.neural.pretrained.pretraining import BaseEpoch, pretrain

# Its validation parts are too small to judge by, and its species all have a larger benchmark.
_NOT_JUDGED = "lin2017/"
_log = logging.getLogger(__name__)

shared_corpus = cache(load_corpus)


class PretrainResult(Result):
    """An error is 1 - AUC on the validation part, as a geometric mean over the `benchmarks` of one mark."""

    windows: int
    parameters: int
    benchmarks: dict[str, dict[str, Metrics]]  # Each under "validation", and "test" and "default" where measured.
    errors: dict[str, float]  # By mark.
    error: float  # That of 4mC.
    default_error: float | None  # That of `train` with its defaults, on 4mC.
    neighbour_rules: dict[str, NeighbourRule]  # By benchmark, on its test part.


def pretrain_base(
    session: Session, settings: Values, without: Sequence[str], seed: int, test: bool, compare: bool
) -> PretrainResult:
    """An interrupted fit carries on from its last epoch."""
    resolved = BaseSettings.parse(settings)
    corpus = shared_corpus(tuple(without))
    identity = ([parts.key for parts in corpus.partitions.values()], sorted(without), resolved.model_dump(), seed)
    checkpoint = session.store.workspace.root / "mlruns" / "checkpoints" / f"{digest(*identity)}.npz"

    def work(run: Run) -> PretrainResult:
        def on_epoch(epoch: BaseEpoch) -> None:
            error = _errors(epoch.validation_auc)[MARK]
            run.log(series={"epoch_loss": {epoch.number: epoch.loss}, "epoch_validation_error": {epoch.number: error}})
            _log.info("Epoch %d of %d: 4mC validation error %.4f", epoch.number, resolved.epochs, error)

        run.log(resolved.model_dump() | {"without": ", ".join(without), "seed": seed})
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        if session.rerun:
            checkpoint.unlink(missing_ok=True)
        network = pretrain(corpus, resolved, checkpoint, seed, on_epoch)
        with run.artifacts() as folder:
            network.save(folder / BASE_FILE)
            corpus.seen_windows().save(folder / SEEN_FILE)
        result = _judge(session.under(run), run.id, network, corpus, test, compare)
        run.log(metrics={"validation_error": result.error, "default_validation_error": result.default_error})
        return result

    step = Step(
        "pretrain", f"base of {resolved.blocks} x {resolved.filters}", BASE, fingerprint(identity, test, compare)
    )
    result = session.once(step, PretrainResult, work)
    checkpoint.unlink(missing_ok=True)
    return result


def write_base(session: Session, run_id: str, folder: Path) -> None:
    """The network, and the record of the windows that it has seen."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in (BASE_FILE, SEEN_FILE):
        with session.store.downloaded(run_id, name) as path, atomic_path(folder / name) as partial:
            shutil.copyfile(path, partial)


def _judge(
    session: Session, run_id: str, network: BaseNetwork, corpus: Corpus, test: bool, compare: bool
) -> PretrainResult:
    names = [name for name in corpus.train if not name.startswith(_NOT_JUDGED)]
    found = {name: _measure(network, corpus, name, test) for name in names}
    for name in names if compare else ():
        found[name]["default"] = train(session, DataConfig(name), FitConfig(), test=False).metrics["validation"]
    errors = _errors({name: each["validation"].auc for name, each in found.items()})
    return PretrainResult(
        run_id=run_id,
        dataset="every benchmark",
        windows=sum(map(len, corpus.train.values())),
        parameters=sum(math.prod(array.shape) for layer in network.weights.values() for array in layer),
        benchmarks=found,
        errors=errors,
        error=errors[MARK],
        default_error=_errors({name: each["default"].auc for name, each in found.items()})[MARK] if compare else None,
        neighbour_rules={name: rule_on_test_part(corpus.partitions[name]) for name in names if test},
    )


def _measure(network: BaseNetwork, corpus: Corpus, name: str, test: bool) -> dict[str, Metrics]:
    partition = corpus.partitions[name]
    parts = {"validation": (partition.validation, partition.info.split_label)}
    if test:
        parts["test"] = (partition.test, partition.info.test_label)
    logits = {part: network.logits(examples.windows, target_of(name))[name] for part, (examples, _) in parts.items()}
    calibration = fit_calibration(partition.validation.labels, logits["validation"])
    # Negatives overlap more often than positives, so a purged validation part can have another balance than its source.
    positives = partition.validation.positives
    shift = math.log(published_odds(name) * (len(partition.validation) - positives) / positives)
    calibration = calibration.model_copy(update={"intercept": calibration.intercept + shift})
    found = {}
    for part, (examples, label) in parts.items():
        groups = held_out_groups(examples, partition.info.split)
        found[part] = measure(examples.labels, calibrated(logits[part], calibration), 0.5, label, groups)
    return found


def _errors(aucs: Mapping[str, float]) -> dict[str, float]:
    """From the AUCs by benchmark to the error by mark."""
    by_mark: dict[str, list[float]] = {}
    for name, auc in aucs.items():
        if not name.startswith(_NOT_JUDGED):
            by_mark.setdefault(benchmark_mark(name), []).append(1 - auc)
    return {mark: geometric_mean(errors) if all(errors) else 0.0 for mark, errors in by_mark.items()}
