"""The `ship` step: distil the base into one species' lookup network."""

import time
from dataclasses import replace

from fourmc.commands.fine_tune import base_name, base_path
from fourmc.commands.pretrain import shared_corpus
from fourmc.commands.train import FitResult, log_fit
from fourmc.data.catalogue import main_benchmark, species_of, target_of
from fourmc.data.corpus import Corpus
from fourmc.data.partition import Partition
from fourmc.data.seen import seen_by_base
from fourmc.data.splits import held_out_groups
from fourmc.errors import UserError
from fourmc.evaluation.metrics import measure
from fourmc.fingerprint import fingerprint
from fourmc.models.card import Record
from fourmc.models.predictor import Predictor
from fourmc.models.scorer import sigmoid
from fourmc.options import FitConfig, ModelConfig, TrainingConfig, Values
from fourmc.tracking import results
from fourmc.tracking.partitions import keep_partition
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run
from fourmc.training.background import unseen_sites
from fourmc.training.members import Fit, architecture
from fourmc.training.neural.pretrained.base import BaseNetwork
from fourmc.training.neural.pretrained.students import StudentRecipe, fit_student, fit_teacher
from fourmc.training.trainer import finish_model


class GenomeTest(Record):
    """The default cut-off on the test part's sites, and on the genome's test stretches."""

    cytosines: int
    share_called: float
    sites: int
    recall: float


class ShipResult(FitResult):
    genome: GenomeTest | None


def ship(session: Session, species: str, base: str, fields: Values, seed: int, test: bool) -> ShipResult:
    recipe, dataset = StudentRecipe.parse(fields), main_benchmark(species)
    target = target_of(dataset)
    student = ModelConfig("lookup", architecture(ModelConfig("lookup", recipe.student)).model_dump())
    config = FitConfig(student, TrainingConfig(partners=recipe.partners, seed=seed))
    if (path := base_path(base)) is None:
        raise UserError(f"{base} holds no base network. Give `base`, or a folder that a `pretrain` step wrote.")
    corpus = shared_corpus(())
    partition = _partition(corpus, dataset).starting_from([base_name(base, path)], seen_by_base(path.parent), True)

    def work(run: Run) -> ShipResult:
        results.log_partition(run, partition.info)
        results.log_config(run, config)
        run.log({"genome_weight": recipe.genome_weight, "offset": recipe.offset, "fine_tuning": recipe.fine_tuning})
        keep_partition(session.store, partition)
        start = time.perf_counter()
        teacher = fit_teacher(BaseNetwork.load(path), corpus, target, recipe, seed)
        scorer = fit_student(teacher, corpus, target, recipe, seed)
        trained = finish_model(config, partition, Fit(scorer, [], "CPU"), None, time.perf_counter() - start)
        result = log_fit(run, trained, partition, test)
        validation, info = partition.validation, partition.info
        groups = held_out_groups(validation, info.split)
        taught = measure(validation.labels, sigmoid(teacher.logits(validation.windows)), 0.5, info.split_label, groups)
        metrics = result.metrics | {"teacher_validation": taught}
        genome = _genome_test(trained.predictor, corpus, partition) if test else None
        return ShipResult.model_validate(dict(result) | {"metrics": metrics, "genome": genome})

    key = fingerprint(partition.key, recipe.model_dump(), seed, test)
    return session.once(Step("ship", f"lookup from the base on {dataset}", species, key), ShipResult, work)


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
        credits.append("Further negatives are cytosines of the species' genome.")
    datasets = own.info.datasets | {each.dataset: each.digest for each in others}
    info = replace(own.info, datasets=datasets, credit=" ".join(credits))
    return replace(own, info=info, train=corpus.train[dataset])


def _genome_test(predictor: Predictor, corpus: Corpus, partition: Partition) -> GenomeTest | None:
    if (sample := corpus.genomes.get(partition.info.species)) is None:
        return None
    cytosines = unseen_sites(sample.test, partition)
    sites = partition.test.windows[partition.test.labels]
    cutoff = predictor.stringency().score
    return GenomeTest(
        cytosines=len(cytosines),
        share_called=(predictor.score(cytosines) >= cutoff).mean(),
        sites=len(sites),
        recall=(predictor.score(sites) >= cutoff).mean(),
    )
