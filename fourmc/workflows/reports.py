"""Gathering a store's results into a report."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fourmc.data.dataset import RARE_SHARE
from fourmc.evaluation.contest import Contest
from fourmc.models.card import CAVEAT
from fourmc.reporting import experiments, models, tables
from fourmc.reporting.document import Block, Chapter, write_html, write_markdown
from fourmc.tracking import registry, results, tags
from fourmc.tracking.models import load_model
from fourmc.tracking.store import Store
from fourmc.workflows.experiments import RESULTS
from fourmc.workflows.jobs import read_result

_RANKED, _LATEST = 60, 12


def write_report(store: Store, folder: Path, markdown: bool) -> Path:
    chapters = [chapter for chapter in _chapters(store) if chapter.blocks] if store.workspace.has_store else []
    folder.mkdir(parents=True, exist_ok=True)
    if markdown:
        write_markdown(chapters, folder)
        return folder
    write_html(chapters, folder / "report.html")
    return folder / "report.html"


def _chapters(store: Store) -> Iterator[Chapter]:
    yield Chapter("champions", "Champions", list(_champions(store)))
    if evaluations := _latest(store, "evaluate"):
        yield Chapter("evaluations", "Evaluations", list(experiments.assessments(evaluations)))
    yield Chapter("leaderboards", "Leaderboards", list(_leaderboards(store)))
    searched = [
        block for name, result in _latest(store, "search").items() for block in experiments.search(name, result)
    ]
    yield Chapter("searches", "Searches", searched)
    if audits := _latest(store, "audit"):
        yield Chapter("audits", "Data audits", [tables.audit_table(audits.values())])
    if explained := _latest(store, "explain"):
        yield Chapter("explained-models", "Explanations", list(experiments.explained(explained)))
    for run in store.runs({tags.KIND: "experiment"}, order="attributes.run_name"):
        if any(file.path == RESULTS for file in store.client.list_artifacts(run.info.run_id)):
            yield experiments.chapter(store.read_json(run.info.run_id, RESULTS))


def _champions(store: Store) -> Iterator[Block]:
    for number, version in enumerate(registry.champions(store)):
        if number == 0:
            yield CAVEAT
        figures = results.read_figures(store.client.get_run(version.candidate.run_id))
        card = load_model(store, version.candidate.model_id).with_metrics(figures).card
        contest = version.labels.get(tags.CONTEST)
        yield from models.model_card(version.uri, card, Contest.model_validate_json(contest) if contest else None)


def _leaderboards(store: Store) -> Iterator[Block]:
    for partition in store.runs({tags.KIND: "partition"}, order="attributes.run_name"):
        labels = {tags.PARTITION: partition.data.tags[tags.PARTITION]}
        found = store.runs(labels, "metrics.validation_score >= 0", order="metrics.validation_score DESC", page=_RANKED)
        ranked = list(itertools.islice(found, _RANKED))
        entries = [
            models.Entry(
                run.info.run_name,
                run.data.tags[tags.ARCH],
                results.read_figures(run),
                run.data.metrics["windows_per_second"],
            )
            for run in ranked
        ]
        if entries:
            params, validation = ranked[0].data.params, entries[0].figures["validation"]
            title = f"{params['dataset']}, {params['split']}" + f", pooled with {params['pool']}" * bool(params["pool"])
            yield from models.leaderboard(
                title, entries, "ap" if validation.positives < RARE_SHARE * validation.windows else "auc"
            )


def _latest(store: Store, kind: str) -> dict[str, Any]:
    """The newest finished run under each name. Those of an experiment appear in its own chapter."""
    newest: dict[str, Any] = {}
    for run in store.runs({tags.KIND: kind}, "attributes.status = 'FINISHED'"):
        if tags.EXPERIMENT not in run.data.tags and run.info.run_name not in newest and len(newest) < _LATEST:
            newest[run.info.run_name] = read_result(store, run.info.run_id).model_dump(mode="json")
    return dict(sorted(newest.items()))
