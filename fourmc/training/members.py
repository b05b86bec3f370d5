"""Fitting one model from examples: its members, their pooled data and their negatives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from threadpoolctl import threadpool_limits

from fourmc.data.dataset import Examples
from fourmc.data.splits import hold_out
from fourmc.models.ensemble import averaged
from fourmc.models.scorer import Scorer
from fourmc.options import SEED_STRIDE, FitConfig, ModelConfig, TrainingConfig
from fourmc.parallel import INLINE, Workers
from fourmc.training.architecture import Epoch, FitJob, Settings
from fourmc.training.negatives import BOOTSTRAP_BINS, balanced_sets, sample_fraction, thin_negatives, thinned_size
from fourmc.training.outside import running
from fourmc.training.registry import settings_class

_STOPPING_SHARE = 0.1


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    epochs: list[Epoch]  # Of the first member.
    device: str


def architecture(model: ModelConfig) -> Settings:
    return settings_class(model.arch).parse(model.settings)


def windows_per_epoch(config: FitConfig, train: Examples, pooled: Examples) -> int:
    train = sample_fraction(train, config.training.train_fraction, config.training.seed)
    both = Examples.join([pooled, train]) if len(pooled) else train
    return thinned_size(both, config.training.negatives_per_positive)


def resolve(config: FitConfig, train: Examples, pooled: Examples) -> FitConfig:
    """With every setting checked and spelt out, for a fit on these examples."""
    count = windows_per_epoch(config, train, pooled)
    positives = round(config.training.train_fraction * train.positives) + pooled.positives
    rarer_class = min(positives, count - positives)
    positive_share = 0.5 if config.training.bootstrap else positives / count

    def spelt_out(model: ModelConfig) -> dict[str, object]:
        settings, folds = architecture(model), config.folds.folds
        resolved = settings.for_folds(folds, count, rarer_class) if folds else settings.for_windows(count)
        return resolved.for_labels(positive_share).model_dump()

    partners = {arch: spelt_out(ModelConfig(arch, settings)) for arch, settings in config.training.partners.items()}
    model = replace(config.model, settings=spelt_out(config.model))
    training = replace(config.training, partners=partners)
    return replace(config, model=model, training=training)


def describe(config: FitConfig) -> str:
    """Such as `3 x convnet + gradient-boosting`."""
    training = config.training
    text = " + ".join([config.model.arch, *training.partners])
    if config.init:
        text = f"{text} from {config.init}"
    if training.ensemble > 1:
        text = f"{training.ensemble} x {text}"
    if training.train_fraction < 1:
        text = f"{text} at fraction {training.train_fraction:g}"
    return f"bootstrapped {text}" if training.bootstrap else text


def stops_early(config: FitConfig) -> bool:
    return any(architecture(model).needs_validation for model in _lineup(config))


def with_stopping_windows(job: FitJob) -> FitJob:
    """Set some training windows aside to stop the fit. Windows that did so would flatter the model as its judges."""
    fitted, stopping = hold_out(job.train, _STOPPING_SHARE, job.split, seed=0)
    return replace(job, train=job.train[fitted], validation=job.train[stopping])


def fit_model(config: FitConfig, job: FitJob, pooled: Examples, workers: Workers = INLINE) -> Fit:
    """The members run side by side. Only the first reports its epochs, and partners get no pooled data."""
    count = len(_lineup(config))
    workers = workers.for_tasks(count)
    training = config.training
    job = replace(job, train=sample_fraction(job.train, training.train_fraction, training.seed))
    if (validation := job.validation) is not None:
        if stops_early(config):  # The fit learns from these windows too.
            validation = sample_fraction(validation, training.train_fraction, training.seed)
        job = replace(job, validation=thin_negatives(validation, training.negatives_per_positive, 0, training.seed))
    # A worker cannot report as it goes, so its epochs are passed on at the end.
    sent = job if workers is INLINE else replace(job, on_epoch=_ignore)
    members = list(workers.map(partial(_fit_member, config, sent, pooled), range(count)))
    if sent is not job:
        for epoch in members[0].epochs:
            job.on_epoch(epoch)
    return replace(members[0], scorer=averaged([member.scorer for member in members]))


def _lineup(config: FitConfig) -> list[ModelConfig]:
    training = config.training
    partners = [ModelConfig(arch, settings) for arch, settings in training.partners.items()]
    members = [config.model] * training.ensemble + partners
    return members * BOOTSTRAP_BINS if training.bootstrap else members


def _fit_member(config: FitConfig, job: FitJob, pooled: Examples, number: int) -> Fit:
    model, training = _lineup(config)[number], config.training
    settings = architecture(model)
    seed = training.seed * SEED_STRIDE + number
    is_partner = number % (training.ensemble + len(training.partners)) >= training.ensemble
    *earlier, train = _stages(training, settings, job.train, pooled[:0] if is_partner else pooled, seed)
    epochs: list[Epoch] = []
    report: Callable[[Epoch], None] = _ignore if number else job.on_epoch

    def on_epoch(epoch: Epoch) -> None:
        epochs.append(epoch)
        report(epoch)

    validation = job.validation if number == 0 or settings.needs_validation else None
    job = replace(job, train=train, earlier=tuple(earlier), validation=validation, seed=seed, on_epoch=on_epoch)
    if is_partner:
        job = replace(job, initial_weights=None)
    # A product divided among threads is summed in another order, so the fit would depend on the cores.
    with threadpool_limits(1), running(model.arch):
        return Fit(settings.fit(job).export(), epochs, settings.device())


def _stages(
    training: TrainingConfig, settings: Settings, train: Examples, pooled: Examples, seed: int
) -> list[Examples]:
    """The sets to train through in turn. An architecture that cannot carry on training gets one."""
    stages = [Examples.join([pooled, train]), train] if len(pooled) else [train]
    # Windows with blocks are of the same genome, so there is nothing to fine-tune on afterwards.
    if not settings.trains_in_stages or pooled.blocks is not None:
        stages = stages[:1]
    stages = [thin_negatives(stage, training.negatives_per_positive, training.hard_share, seed) for stage in stages]
    if training.bootstrap:
        balanced = balanced_sets(stages.pop(), seed)
        stages += balanced if settings.trains_in_stages else balanced[:1]
    return stages


def _ignore(_epoch: Epoch) -> None:
    pass
