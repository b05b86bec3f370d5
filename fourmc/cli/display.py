"""Results as text."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fourmc.commands.import_dataset import Imported
    from fourmc.commands.promote import Promotion
    from fourmc.data.motif_table import MotifTable
    from fourmc.data.motifs import Motif
    from fourmc.evaluation.result import Result
    from fourmc.models.card import Metrics


def say(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=1, default=str))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [list(header), *([f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)


def metrics_table(metrics: dict[str, "Metrics"]) -> str:
    from fourmc.models.card import METRICS

    rows = [[name, *(each.describe(name) for each in metrics.values())] for name in METRICS]
    rows.append(["cut-off", *(f"{each.threshold:.3f}" for each in metrics.values())])
    notes = [
        f"{part}: {each.windows:,} windows, {each.positives:,} positive; {each.split}" for part, each in metrics.items()
    ]
    return "\n".join([table(["", *metrics], rows), "Brackets hold 95% intervals.", *notes])


def motifs_table(motifs: Iterable["Motif"]) -> str:
    rows = ([each.pattern, each.position, each.sites, f"{each.share_called:.1%}"] for each in motifs)
    return table(["motif", "methylated base", "sites", "called"], rows)


def print_motifs(motifs: "MotifTable") -> None:
    lines = [table(*motifs.cells())] if motifs.rows else []
    print(*lines, *motifs.notes(), sep="\n", flush=True)


def print_result(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result.summary())
        return
    baseline = result.assessment and result.assessment.motif_baseline
    print(metrics_table(result.metrics | ({"motifs alone": baseline} if baseline else {})))
    if spread := getattr(result, "spread", None):
        rows = ([name, *(f"{each[name]:.4f}" for each in spread.values())] for name in next(iter(spread.values())))
        print(f"The standard deviation between seeds:\n{table(['', *spread], rows)}")
    if result.assessment:
        if baseline:
            print(f"The motifs alone are those of the training part:\n{motifs_table(result.assessment.motifs)}")
        if rule := result.assessment.neighbour_rule:
            print(f'The best single neighbouring base, "{rule.rule}", has accuracy {rule.metrics.describe("acc")}.')
        for recall, rate in result.assessment.false_calls_per_megabase.items():
            print(f"False calls per megabase at recall {recall}: {rate:,.0f}")
    say(f"Run {result.run_id}" + (f", model {result.model}" if result.model else ""))


def print_promotion(promotion: "Promotion", as_json: bool) -> None:
    if as_json:
        print_json(promotion.summary())
        return
    if promotion.contest:
        from fourmc.evaluation.contest import LEGEND

        header, *rows = promotion.contest.table()
        print(f"{table(header, rows)}\n{LEGEND}\n")
    print(metrics_table(promotion.metrics))
    verb = "is now" if promotion.changed else "remains"
    print(f"The champion of {promotion.target} {verb} {promotion.champion}. {promotion.reason}")
    if promotion.appoint:
        print(f"To appoint the challenger anyway: {promotion.appoint}")


def scan_summary(summary: dict[str, Any]) -> str:
    counts = (
        "{scored:,} {base}s scored, {called:,} called at a score of {cutoff:.4g} or more, {skipped:,} skipped for an "
        "ambiguous base or a contig's end."
    )
    lines = [counts.format_map(summary)]
    if summary["worth"]:
        lines.append(summary["worth"])
    return "\n".join([*lines, *(f"Wrote {file}" for file in summary["files"])])


def print_import(imported: "Imported", as_json: bool, with_motifs: bool = True) -> None:
    dataset = imported.dataset
    counts = {"positives": dataset.positives, "negatives": dataset.negatives}
    counts["training_only"] = len(dataset.training_only or ())
    counts["fixed_test_windows"] = 0 if dataset.published_test is None else int(dataset.published_test.sum())
    dropped = {"dropped_rows": imported.dropped_rows, "dropped_sites": imported.dropped_sites}
    if as_json:
        about = {"dataset": dataset.name, "species": dataset.species, "mark": dataset.mark}
        content = {"digest": dataset.digest, "version": imported.version}
        print_json(about | content | counts | dropped | {"motifs": list(map(vars, imported.motifs))})
        return
    for kind, reasons in zip(("rows dropped", "sites left out"), dropped.values(), strict=True):
        for reason, count in reasons.items():
            say(f"{count:,} {kind}: {reason}")
    print(
        "Imported {} ({}): {positives:,} positives, {negatives:,} negatives".format(
            dataset.name, dataset.species, **counts
        )
    )
    if imported.version > 1:
        say(f"This is version {imported.version} of the dataset.")
    if counts["training_only"]:
        say(f"{counts['training_only']:,} of the positives lie outside the sampled blocks, so they only train.")
    if counts["fixed_test_windows"]:
        say(f"{counts['fixed_test_windows']:,} of the windows are the fixed test part.")
    if imported.methylome and with_motifs:
        print_motifs(imported.methylome.survey.table)
