"""`distil`: teach a lookup network to score as a slower model does."""

from pathlib import Path

from fourmc.commands.train import FitResult, Teacher, fit
from fourmc.data.species import Target
from fourmc.errors import UserError
from fourmc.formats.atomic import atomic_path
from fourmc.models.bundle import foreign_files, save_bundle
from fourmc.options import FitConfig, ModelConfig, TrainingConfig, Values
from fourmc.tracking.loading import locate
from fourmc.tracking.partitions import own_data
from fourmc.tracking.session import Session


def distil(session: Session, teacher: str, settings: Values, seed: int, test: bool) -> FitResult:
    """The student has its teacher's partition, so neither was fitted on what the other is judged on."""
    store = session.store
    location = locate(teacher)
    model, predictor = location.stored(store), location.load()
    partition = own_data(store, location, predictor.card)
    if partition is None:
        raise UserError(f"The windows that {teacher} was fitted on are not here, so it cannot teach. Import them.")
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
