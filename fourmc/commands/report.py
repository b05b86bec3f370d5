"""`report`: gathering a store's results."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from fourmc.commands.run import RESULTS_FILE
from fourmc.evaluation.contest import Contest
from fourmc.evaluation.metrics import metric_for
from fourmc.evaluation.result import RESULT_FILE, upgraded
from fourmc.models.bundle import load_card
from fourmc.reporting import comparisons, experiments, methylomes, models, tables
from fourmc.reporting.document import Block, Chapter, write_html, write_markdown, write_parts
from fourmc.tracking import registry, results
from fourmc.tracking.loading import shipped
from fourmc.tracking.models import has_files, model_card, short_name
from fourmc.tracking.registry import Version
from fourmc.tracking.store import FINISHED, MlflowRun, Store
from fourmc.tracking.tags import Tag
from fourmc.tracking.versions import measured

HTML_FILE = "report.html"
_RANKED, _LATEST = 60, 12

_View = Callable[[dict[str, Any]], Iterator[Block]]  # Of results by their runs' names.


def write_report(store: Store, folder: Path, markdown: bool, image_format: str | None = None) -> Path:
    chapters = [chapter for chapter in _chapters(store) if chapter.blocks] if store.workspace.has_store else []
    folder.mkdir(parents=True, exist_ok=True)
    if markdown:
        write_markdown(chapters, folder)
    else:
        write_html(chapters, folder / HTML_FILE)
    if image_format:
        write_parts(chapters, folder, image_format)
    return folder if markdown else folder / HTML_FILE


def _chapters(store: Store) -> Iterator[Chapter]:
    yield Chapter("own-methylomes", "Methylomes", _latest(store, "methylome", _methylomes, by_name=False))
    yield Chapter("champions", "Champions", list(_champions(store)))
    yield Chapter("evaluations", "Evaluations", _latest(store, "evaluate", experiments.assessments))
    yield Chapter("comparisons", "Comparisons", _latest(store, "compare", _one_by_one(comparisons.blocks)))
    yield Chapter("pipelines", "Pipelines", _latest(store, "pipeline", _verdicts))
    yield Chapter("searches", "Searches", _latest(store, "search", _one_by_one(experiments.search)))
    yield Chapter("leaderboards", "Leaderboards", list(_leaderboards(store)))
    yield Chapter("audits", "Data audits", _latest(store, "audit", _audits))
    yield Chapter("explained-models", "Explanations", _latest(store, "explain", experiments.explained))
    for run in store.runs({Tag.KIND: "experiment"}, order="attributes.run_name"):
        if store.has_artifact(run.info.run_id, RESULTS_FILE):
            record = store.read_json(run.info.run_id, RESULTS_FILE)
            for row in (row for table in record["tables"] for row in table["rows"] if row["result"]):
                row["result"] = upgraded(row["result"])
            yield experiments.chapter(record)


def _contest(version: Version) -> Contest | None:
    stored = version.tags.get(Tag.CONTEST)
    return Contest.model_validate_json(stored) if stored else None


def _champions(store: Store) -> Iterator[Block]:
    caveats = {}
    for target, version in registry.champions(store).items():
        if not has_files(store, version.model):
            yield f"The files of {version.uri}, the champion of {target}, are missing."
            continue
        card = model_card(store, version.model)
        card = card.model_copy(update={"metrics": measured(store, version.model, card)})
        is_shipped = Tag.SHIPPED in version.model.tags
        yield from models.model_card(version.uri, card, is_shipped, version.tags.get(Tag.REASON), _contest(version))
        caveats[card.mark] = card.caveat
    yield from caveats.values()


def _leaderboards(store: Store) -> Iterator[Block]:
    """One for each dataset's version and split, whatever its models started from or pooled."""
    boards: dict[tuple[str, ...], list[MlflowRun]] = {}
    partitions = store.runs({Tag.KIND: "partition"}, order="attributes.run_name", deleted_too=True)
    for key in dict.fromkeys(run.data.tags[Tag.PARTITION] for run in partitions):
        # Runs of the first release have only a validation score, and come after those with a score.
        found = store.runs(
            {Tag.PARTITION: key}, FINISHED, "metrics.validation_score >= 0", order="metrics.score DESC", page=_RANKED
        )
        for run in itertools.islice(found, _RANKED):
            data = tuple(run.data.params[name] for name in ("dataset", "dataset_digest", "split"))
            boards.setdefault(data, []).append(run)
    cards = [load_card(location.folder) for location in shipped().values() if location.folder] if boards else []
    for (dataset, digest, split), runs in boards.items():
        entries = sorted(map(_entry, runs), key=lambda entry: -entry.score)
        validation = entries[0].metrics["validation"]
        ours = next((card for card in cards if (card.datasets[card.dataset], card.split) == (digest, split)), None)
        yield from models.leaderboard(
            f"{dataset}, {split}", entries, metric_for(validation.positives, validation.windows), ours
        )


def _entry(run: MlflowRun) -> models.Entry:
    tags, metrics, name = run.data.tags, run.data.metrics, _full_name(run.info.run_name, run.data.tags)
    if pool := run.data.params["pool"]:
        name += f", pooled with {pool}"
    return models.Entry(
        name,
        short_name(tags.get(Tag.MODEL, "")),
        tags[Tag.ARCH],
        metrics.get("score", metrics["validation_score"]),
        results.read_metrics(run),
        metrics["windows_per_second"],
        metrics.get("genome_recall"),
    )


def _full_name(name: str, tags: Mapping[str, str]) -> str:
    """Every search has a trial 1."""
    return f"{name} of {tags[Tag.STUDY]}" if Tag.STUDY in tags else name


def _latest(store: Store, kind: str, view: _View, by_name: bool = True) -> list[Block]:
    """The newest result under each name. Those of an experiment appear in its own chapter."""
    newest: dict[str, Any] = {}
    notes: list[Block] = []
    for run in store.runs({Tag.KIND: kind}):
        name, run_id = run.info.run_name, run.info.run_id
        if Tag.EXPERIMENT in run.data.tags or name in newest or not store.has_artifact(run_id, RESULT_FILE):
            continue
        if len(newest) == _LATEST:
            notes.append(f"These are the latest {_LATEST}. The MLflow UI has the earlier ones.")
            break
        newest[name] = upgraded(store.read_json(run_id, RESULT_FILE))
    return [*notes, *view(dict(sorted(newest.items())) if by_name else newest)] if newest else []


def _one_by_one(view: Callable[[str, Any], Iterator[Block]]) -> _View:
    return lambda results: (block for name, result in results.items() for block in view(name, result))


def _verdicts(results: dict[str, Any]) -> Iterator[Block]:
    return (f"On {result['dataset']}: {result['verdict']}" for result in results.values())


def _methylomes(results: dict[str, Any]) -> Iterator[Block]:
    for name, result in results.items():
        yield from methylomes.blocks(name, methylomes.MethylomeRecord.model_validate(result))


def _audits(results: dict[str, Any]) -> Iterator[Block]:
    both = tables.audit_table(results.values()), tables.shortcut_table(results.values())
    return (table for table in both if len(table))
