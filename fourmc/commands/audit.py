"""`data audit`: what in a dataset could make a model look better than it is."""

from fourmc.data.audit import SplitLeak, audit_dataset
from fourmc.data.partition import partition
from fourmc.data.shortcuts import FlankProfile
from fourmc.data.splits import held_out_groups
from fourmc.evaluation.metrics import measure
from fourmc.evaluation.neighbour import NeighbourRule, rule_on_test_part
from fourmc.evaluation.result import Result
from fourmc.fingerprint import fingerprint
from fourmc.models.card import Metrics, Record
from fourmc.tracking import results
from fourmc.tracking.session import Session, Step
from fourmc.tracking.store import Run


class AuditedSplit(Record):
    split: str
    training: int
    dropped: int
    test: int
    overlapping: int
    lookup_rule: Metrics


class AuditResult(Result):
    """The dataset's counts, how much each kind of split leaks, and what its outer flanks give away."""

    windows: int
    positives: int
    duplicates: int
    conflicts: int
    splits: list[AuditedSplit]
    composition: Metrics  # Of a model that sees only the base composition of the outer flanks.
    neighbour_rule: NeighbourRule  # On the test part that a model of the dataset is scored on.
    flanks: dict[str, FlankProfile]  # Of the "positives" and the "negatives".


def audit(session: Session, dataset: str) -> AuditResult:
    source = session.store.library.load(dataset)

    def work(run: Run) -> AuditResult:
        found = audit_dataset(source)
        counts = {
            "windows": len(source.examples),
            "positives": source.examples.positives,
            "duplicates": found.duplicates,
            "conflicts": found.conflicts,
        }
        results.log_datasets(run, {source.name: source.digest}, "audit")
        held_out = found.held_out
        groups = held_out_groups(held_out, "overlap-aware")
        composition = measure(held_out.labels, found.composition_scores, 0.5, "overlap-aware", groups)
        rule = rule_on_test_part(partition(source))
        run.log(metrics=counts | {"composition_auc": composition.auc, "neighbour_rule_acc": rule.metrics.acc})
        flanks = {"positives": found.positive_flanks, "negatives": found.negative_flanks}
        splits = [_audited(leak) for leak in found.leaks]
        fields = {"splits": splits, "composition": composition, "neighbour_rule": rule, "flanks": flanks}
        return AuditResult.model_validate({"run_id": run.id, "dataset": source.name} | fields | counts)

    step = Step("audit", f"audit on {source.name}", source.species, fingerprint(source.name, source.digest))
    return session.once(step, AuditResult, work)


def _audited(leak: SplitLeak) -> AuditedSplit:
    return AuditedSplit(
        split=leak.split,
        training=leak.training,
        dropped=leak.dropped,
        test=len(leak.labels),
        overlapping=leak.overlapping,
        lookup_rule=measure(leak.labels, leak.lookup_calls.astype(float), 0.5, leak.split),
    )
