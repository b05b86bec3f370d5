"""Results as text."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fourmc.data.motifs import Motif
    from fourmc.models.card import Metrics
    from fourmc.workflows.datasets import Imported
    from fourmc.workflows.jobs import Result
    from fourmc.workflows.promotion import Promotion


def say(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=1, default=str))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [list(header), *([f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def figures_table(figures: dict[str, "Metrics"]) -> str:
    from fourmc.models.card import METRICS

    rows = [[name, *(each.describe(name) for each in figures.values())] for name in METRICS]
    rows.append(["cut-off", *(f"{each.threshold:.3f}" for each in figures.values())])
    notes = [
        f"{part}: {each.windows:,} windows, {each.positives:,} positive; {each.split}" for part, each in figures.items()
    ]
    return "\n".join([table(["", *figures], rows), "Brackets hold 95% intervals.", *notes])


def motifs_table(motifs: Iterable["Motif"]) -> str:
    rows = ([each.pattern, each.position, each.sites, f"{each.share_called:.1%}"] for each in motifs)
    return table(["motif", "methylated base", "sites", "called"], rows)


def print_result(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result.summary())
        return
    baseline = result.assessment and result.assessment.motif_baseline
    print(figures_table(result.figures | ({"motifs alone": baseline} if baseline else {})))
    if result.assessment:
        if baseline:
            print(f"The motifs alone are those of the training part:\n{motifs_table(result.assessment.motifs)}")
        for recall, rate in result.assessment.false_calls_per_megabase.items():
            print(f"False calls per megabase at recall {recall}: {rate:,.0f}")
    say(f"Run {result.run_id}" + (f", model {result.model}" if result.model else ""))


def print_promotion(promotion: "Promotion", as_json: bool) -> None:
    from fourmc.workflows.loading import SHIPPED_PREFIX, shipped

    version, contest = promotion.version, promotion.contest
    if as_json:
        about = {
            "species": version.species,
            "version": version.number,
            "model": version.uri,
            "changed": promotion.changed,
        }
        figures = {part: each.model_dump() for part, each in promotion.figures.items()}
        print_json(about | figures | {"contest": contest and contest.model_dump()})
        return
    if contest:
        rows = (
            [
                each.model,
                each.arch,
                each.dataset,
                f"{each.score:.4f}",
                "[{:+.4f}, {:+.4f}]".format(*each.behind_winner),
                round(each.windows_per_second),
            ]
            for each in contest.standings
        )
        print(table(["model", "arch", "dataset", contest.metric, "winner's lead", "windows/s"], rows))
        print(f"Compared on {contest.windows:,} validation windows. A lead is a paired 95% interval.\n")
    print(figures_table(promotion.figures))
    print(f"The champion of {version.species} {'is now' if promotion.changed else 'remains'} {version.uri}.")
    if version.species in shipped():
        say(f"--model {version.species} means it here. The shipped model is --model {SHIPPED_PREFIX}{version.species}.")


def scan_summary(summary: dict[str, Any]) -> str:
    lines = [
        "{scored:,} cytosines scored, {called:,} called at a score of {cutoff:.4g} or more, {skipped:,} skipped for an "
        "ambiguous base or a contig's end."
    ]
    if summary["expected_false_calls"] is not None:
        lines.append("If this is DNA of {species}, up to about {expected_false_calls:,} of the calls may be false.")
    if summary["recall"] is not None:
        lines.append("This cut-off finds {recall:.0%} of the model's validation sites.")
    return "\n".join([*(line.format_map(summary) for line in lines), *(f"Wrote {file}" for file in summary["files"])])


def print_import(imported: "Imported", as_json: bool) -> None:
    dataset, examples = imported.dataset, imported.dataset.examples
    counts = {"positives": examples.positives, "negatives": len(examples) - examples.positives}
    dropped = {"dropped_rows": imported.dropped_rows, "dropped_sites": imported.dropped_sites}
    if as_json:
        about = {"dataset": dataset.name, "species": dataset.species, "digest": dataset.digest}
        print_json(about | counts | dropped | {"motifs": list(map(vars, imported.motifs))})
        return
    for kind, reasons in zip(("rows dropped", "cytosines left out"), dropped.values(), strict=True):
        for reason, count in reasons.items():
            say(f"{count:,} {kind}: {reason}")
    print(
        "Imported {} ({}): {positives:,} positives, {negatives:,} negatives".format(
            dataset.name, dataset.species, **counts
        )
    )
    if imported.motifs:
        print(motifs_table(imported.motifs))
