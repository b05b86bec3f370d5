"""The `pretrain` step: fit a base network on the whole catalogue."""

import logging
import math
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from fourmc.commands.fine_tune import BASE_FILE
from fourmc.commands.train import train
from fourmc.data.catalogue import species_of
from fourmc.data.corpus import Corpus, load_corpus
from fourmc.data.seen import SEEN_FILE
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.metrics import measure
from fourmc.evaluation.result import Result
from fourmc.evaluation.thresholds import fit_calibration
from fourmc.fingerprint import digest, fingerprint
from fourmc.formats.atomic import atomic_path
from fourmc.models.card import Metrics
from fourmc.models.predictor import calibrated
from fourmc.options import BASE, DataConfig, FitConfig, Values
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run
from fourmc.training.neural.pretrained.base import BaseNetwork, BaseSettings
from fourmc.training.neural.pretrained.pretraining import BaseEpoch, pretrain

# Its validation parts are too small to judge by, and its species all have a larger benchmark.
_NOT_JUDGED = "lin2017/"
_log = logging.getLogger(__name__)

shared_corpus = cache(load_corpus)


class PretrainResult(Result):
    """An error is 1 - AUC on the validation part, as a geometric mean over `benchmarks`."""

    windows: int
    parameters: int
    benchmarks: dict[str, dict[str, Metrics]]  # Each under "validation", and "test" and "default" where measured.
    error: float
    default_error: float | None  # That of `train` with its defaults.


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
            error = _error([auc for name, auc in epoch.validation_auc.items() if not name.startswith(_NOT_JUDGED)])
            run.log(series={"epoch_loss": {epoch.number: epoch.loss}, "epoch_validation_error": {epoch.number: error}})
            _log.info("Epoch %d of %d: validation error %.4f", epoch.number, resolved.epochs, error)

        run.log(resolved.model_dump() | {"without": ", ".join(without), "seed": seed})
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        if session.rerun:
            checkpoint.unlink(missing_ok=True)
        network = pretrain(corpus, resolved, checkpoint, seed, on_epoch)
        with run.artifacts() as folder:
            network.save(folder / BASE_FILE)
            corpus.seen_windows().save(folder / SEEN_FILE.name)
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
    for name in (BASE_FILE, SEEN_FILE.name):
        with session.store.downloaded(run_id, name) as path, atomic_path(folder / name) as partial:
            shutil.copyfile(path, partial)


def _judge(
    session: Session, run_id: str, network: BaseNetwork, corpus: Corpus, test: bool, compare: bool
) -> PretrainResult:
    names = [name for name in corpus.train if not name.startswith(_NOT_JUDGED)]
    found = {name: _measure(network, corpus, name, test) for name in names}
    for name in names if compare else ():
        found[name]["default"] = train(session, DataConfig(name), FitConfig(), test=False).metrics["validation"]
    return PretrainResult(
        run_id=run_id,
        dataset="every benchmark",
        windows=sum(map(len, corpus.train.values())),
        parameters=sum(math.prod(array.shape) for layer in network.weights.values() for array in layer),
        benchmarks=found,
        error=_error([each["validation"].auc for each in found.values()]),
        default_error=_error([each["default"].auc for each in found.values()]) if compare else None,
    )


def _measure(network: BaseNetwork, corpus: Corpus, name: str, test: bool) -> dict[str, Metrics]:
    partition = corpus.partitions[name]
    parts = {"validation": (partition.validation, partition.info.split_label)}
    if test:
        parts["test"] = (partition.test, partition.info.test_label)
    logits = {part: network.logits(examples.windows, species_of(name))[name] for part, (examples, _) in parts.items()}
    calibration = fit_calibration(partition.validation.labels, logits["validation"])
    found = {}
    for part, (examples, label) in parts.items():
        groups = held_out_groups(examples, partition.info.split)
        found[part] = measure(examples.labels, calibrated(logits[part], calibration), 0.5, label, groups)
    return found


def _error(aucs: Sequence[float]) -> float:
    errors = [1 - auc for auc in aucs]
    return geometric_mean(errors) if all(errors) else 0.0
