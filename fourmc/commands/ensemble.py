"""The pipeline's ensemble, as a run of its own."""

import logging
from collections.abc import Sequence

from fourmc.commands.train import FitResult, log_fit
from fourmc.data.partition import Partition
from fourmc.fingerprint import fingerprint
from fourmc.options import FitConfig
from fourmc.tracking import results
from fourmc.tracking.models import StoredModel, load_model
from fourmc.tracking.scores import read_out_of_fold
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run
from fourmc.training.ensembling import ENSEMBLE, Candidate, pick_ensemble

_log = logging.getLogger(__name__)


def ensemble(
    session: Session, models: Sequence[StoredModel], picks: int, config: FitConfig, partition: Partition
) -> FitResult | None:
    """From those of the models that have out-of-fold scores. There is none unless that makes two or more."""
    store, info = session.store, partition.info
    scored = {model: held for model in models if (held := read_out_of_fold(store, model.run_id))}
    if len(scored) < 2 or picks < 2:
        return None

    def work(run: Run) -> FitResult:
        # A fine-tune has no score for a window that its starting network has seen.
        rows = min((held.rows for held in scored.values()), key=len)
        candidates = [Candidate(each.uri, load_model(store, each), held.among(rows)) for each, held in scored.items()]
        results.log_partition(run, info)
        run.log({"arch": ENSEMBLE, "picks": picks, "candidates": len(candidates)})
        trained = pick_ensemble(candidates, picks, config, partition)
        members = trained.predictor.card.settings["members"]
        run.log(
            {
                f"weight.{member['arch']}.{member['model'].removeprefix('models:/')}": member["weight"]
                for member in members
            }
        )
        _log.info("Ensemble of %d of the %d models: %.4f", len(members), len(candidates), trained.score)
        return log_fit(run, trained, partition, test=False)

    key = fingerprint(partition.key, [model.id for model in scored], picks)
    return session.once(Step(ENSEMBLE, f"ensemble on {info.dataset}", info.species, key), FitResult, work)
