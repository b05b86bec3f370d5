"""`distil`: teach a lookup network to score as a slower model does."""

from pathlib import Path

from fourmc.commands.train import FitResult, Teacher, fit
from fourmc.data.catalogue import main_benchmark
from fourmc.data.species import Target
from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path
from fourmc.models.bundle import foreign_files, save_bundle
from fourmc.options import DataConfig, FitConfig, ModelConfig, TrainingConfig, Values
from fourmc.tracking.loading import locate
from fourmc.tracking.models import load_model
from fourmc.tracking.partitions import divide, fitted_on
from fourmc.tracking.session import Session
from fourmc.tracking.tags import Tag


def distil(session: Session, teacher: str, settings: Values, seed: int, test: bool) -> FitResult:
    """The student has its teacher's partition, so neither was fitted on what the other is judged on."""
    store = session.store
    model = locate(teacher).stored(store)
    predictor = load_model(store, model)
    partition = fitted_on(store, model, predictor.card)
    if Tag.SHIPPED in model.tags:
        # It is clear of every benchmark's validation and test parts.
        partition = divide(store.library, DataConfig(main_benchmark(f"{predictor.card.species}:{predictor.card.mark}")))
    if partition is None:
        raise UserError(f"The windows that {teacher} was fitted on are unknown, so it cannot teach. Train a teacher.")
    config = FitConfig(ModelConfig("lookup", settings), TrainingConfig(seed=seed))
    student = fit(session, partition, config, test, Teacher(model.uri, predictor.scorer))
    teachers = {f"teacher_{part}": metrics for part, metrics in predictor.card.metrics.items()}
    return student.model_copy(update={"metrics": student.metrics | teachers})


def write_bundle(model: str, folder: Path) -> None:
    """Into a folder there that is named by its species and mark. It replaces an earlier bundle, and nothing else."""
    predictor = locate(model).load()
    destination = folder / Target(predictor.card.species, predictor.card.mark).slug
    if foreign := foreign_files(destination):
        raise UserError(f"The bundle would replace {foreign[0]}. Move that, or name another folder for --bundles.")
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_path(destination) as partial:
        save_bundle(predictor, partial)
