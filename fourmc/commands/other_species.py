"""The `other-species` step: put on a shipped model's card what the other species' models score on its test part."""

import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path

from fourmc.commands.distil import write_bundle
from fourmc.commands.pretrain import shared_corpus
from fourmc.data.catalogue import main_benchmark, target_of
from fourmc.errors import UserError
from fourmc.evaluation.other_species import score_other_species
from fourmc.evaluation.result import Result
from fourmc.fingerprint import fingerprint
from fourmc.models.bundle import MANIFEST, load_bundle, save_bundle
from fourmc.models.card import OtherSpecies
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run


class OtherSpeciesResult(Result):
    """`metrics` has the model's own under "test", and the nearest other model's under "nearest_test"."""

    other_species: OtherSpecies


def other_species(session: Session, species: str, bundles: Path) -> OtherSpeciesResult:
    dataset = main_benchmark(species)
    target, partition = target_of(dataset), shared_corpus(()).partitions[dataset]
    every = [load_bundle(manifest.parent) for manifest in sorted(bundles.glob(f"*/{MANIFEST}"))]
    models = {model.card.species: model for model in every if model.card.mark == target.mark}
    if target.species not in models or len(models) < 2:
        raise UserError(f"{bundles} must hold a model of {target}, and one of another species. Run `ship` for them.")
    # A model is known by its scores, since this step changes its card.
    sample = partition.validation.windows
    key = {name: hashlib.sha256(model.score(sample).tobytes()).hexdigest() for name, model in models.items()}
    own = models.pop(target.species)

    def work(run: Run) -> OtherSpeciesResult:
        found, metrics = score_other_species(own, models, partition)
        run.log({"nearest": found.nearest}, metrics=found.model_dump(exclude={"nearest"}))
        return OtherSpeciesResult(run_id=run.id, dataset=dataset, metrics=metrics, other_species=found)

    step = Step("other-species", f"other species on {dataset}", target.species, fingerprint(partition.key, key))
    result = session.once(step, OtherSpeciesResult, work)
    card = own.card.model_copy(update={"other_species": result.other_species})
    with tempfile.TemporaryDirectory() as scratch:
        save_bundle(replace(own, card=card), Path(scratch))
        write_bundle(scratch, bundles)
    return result
