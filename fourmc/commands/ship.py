"""The `ship` step: distil the base into one species' lookup network."""

import time
from dataclasses import replace

from fourmc.commands.pretrain import shared_corpus
from fourmc.commands.train import FitResult, log_fit
from fourmc.data.catalogue import main_benchmark, species_of, target_of
from fourmc.data.corpus import Corpus
from fourmc.data.partition import Partition
from fourmc.data.seen import seen_by_base
from fourmc.data.splits import held_out_groups
from fourmc.errors import UserError
from fourmc.evaluation.metrics import measure
from fourmc.evaluation.neighbour import neighbour_rule
from fourmc.evaluation.thresholds import count_calls
from fourmc.fingerprint import fingerprint
from fourmc.models.card import BackgroundKind, CallCounts, CalledMotif, ModelCard
from fourmc.models.predictor import Predictor
from fourmc.models.scorer import sigmoid
from fourmc.options import FitConfig, ModelConfig, TrainingConfig, Values
from fourmc.tracking import results
from fourmc.tracking.partitions import keep_partition
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run
from fourmc.training.background import unseen_sites
from fourmc.training.fine_tuning import base_name, base_path
from fourmc.training.members import Fit, architecture
from fourmc.training.neural.pretrained.base import BaseNetwork
from fourmc.training.neural.pretrained.motifs import called_motifs, with_motifs_called
from fourmc.training.neural.pretrained.students import StudentRecipe, fit_student, fit_teacher
from fourmc.training.synthetic import background_windows
from fourmc.training.trainer import finish_model

# A model is shipped only if it makes at most this share of the one-base rule's errors on the validation part.
_MOST_OF_THE_RULES_ERRORS = 0.8


class ShipResult(FitResult):
    motifs: tuple[CalledMotif, ...]
    # The default cut-off on the test part's sites, and on the genome's test stretches or else on simulated DNA.
    calls: CallCounts | None
    background: BackgroundKind | None


def ship(session: Session, species: str, base: str, fields: Values, seed: int, test: bool) -> ShipResult:
    recipe, dataset = StudentRecipe.parse(fields), main_benchmark(species)
    target = target_of(dataset)
    student = ModelConfig("lookup", architecture(ModelConfig("lookup", recipe.student)).model_dump())
    config = FitConfig(student, TrainingConfig(partners=recipe.partners, seed=seed))
    if (path := base_path(base)) is None:
        raise UserError(f"{base} holds no base network. Give `base`, or a folder that a `pretrain` step wrote.")
    corpus = shared_corpus(())
    partition = _partition(corpus, dataset).starting_from([base_name(base)], seen_by_base(path.parent), True)

    def work(run: Run) -> ShipResult:
        results.log_partition(run, partition.info)
        results.log_config(run, config)
        run.log({"genome_weight": recipe.genome_weight, "offset": recipe.offset, "fine_tuning": recipe.fine_tuning})
        keep_partition(session.store, partition)
        start = time.perf_counter()
        training, tuned = corpus.examples_of(target), fit_teacher(BaseNetwork.load(path), corpus, target, recipe, seed)
        teacher = with_motifs_called(tuned, training, partition)
        run.log({"motif_bonuses": {str(word): round(bonus, 2) for word, bonus in teacher.bonuses.items()}})
        scorer = fit_student(teacher, corpus, target, recipe, seed)
        trained = finish_model(config, partition, Fit(scorer, [], "CPU"), None, time.perf_counter() - start)
        card = trained.predictor.card.model_copy(update={"motifs": called_motifs(trained.predictor, training)})
        trained = replace(trained, predictor=replace(trained.predictor, card=card))
        _require_beating_one_base(card, partition)
        result = log_fit(run, trained, partition, test)
        validation, info = partition.validation, partition.info
        groups = held_out_groups(validation, info.split)
        taught = measure(validation.labels, sigmoid(teacher.logits(validation.windows)), 0.5, info.split_label, groups)
        metrics = result.metrics | {"teacher_validation": taught}
        calls = _test_calls(trained.predictor, corpus, partition) if test else None
        fields = {"metrics": metrics, "motifs": card.motifs, "calls": calls, "background": card.background}
        return ShipResult.model_validate(dict(result) | fields)

    key = fingerprint(partition.key, recipe.model_dump(), seed, test)
    return session.once(Step("ship", f"lookup from the base on {dataset}", target.species, key), ShipResult, work)


def _partition(corpus: Corpus, dataset: str) -> Partition:
    """The main benchmark's held-out parts, with the credit of all that the species learns from."""
    own, species = corpus.partitions[dataset], species_of(dataset)
    others = [
        parts.info
        for name, parts in corpus.partitions.items()
        if target_of(name) == target_of(dataset) and name != dataset
    ]
    credits = [each.credit for each in (own.info, *others)]
    credits.append("The base network also learned from the other species' benchmarks.")
    if species in corpus.genomes:
        credits.append("Further negatives come from the species' genome.")
    datasets = own.info.datasets | {each.dataset: each.digest for each in others}
    info = replace(own.info, datasets=datasets, credit=" ".join(credits))
    return replace(own, info=info, train=corpus.train[dataset])


def _require_beating_one_base(card: ModelCard, partition: Partition) -> None:
    rule = neighbour_rule(partition.train, partition.validation, card.split)
    accuracy = card.metrics["validation"].acc
    if 1 - accuracy > _MOST_OF_THE_RULES_ERRORS * (1 - rule.metrics.acc):
        raise UserError(
            f"The model of {card.dataset} has a validation accuracy of {accuracy:.3f}, and the rule {rule.rule!r} has "
            f"{rule.metrics.acc:.3f}. A shipped model must make a fifth fewer errors. Use the rule, or `train`."
        )


def _test_calls(predictor: Predictor, corpus: Corpus, partition: Partition) -> CallCounts:
    if sample := corpus.genomes.get(partition.info.species):
        genome = unseen_sites(sample.test, partition)
    else:
        genome = background_windows(partition.train.windows, partition.info.mark)
    sites = partition.test.windows[partition.test.labels]
    return count_calls(predictor.stringency().score, predictor.score(sites), predictor.score(genome))
