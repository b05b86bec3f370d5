"""Results, as JSON, laid out as tables of text."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fourmc.evaluation.thresholds import enrichment
from fourmc.models.card import METRICS, CallCounts, Metrics, ModelCard
from fourmc.models.worth import factor
from fourmc.sequence import base_name

Json = Mapping[str, Any]

RULE_COLUMN = "one-base rule's acc"
_NOT_RUN = "not run"
# A row further below its published metric may be undertrained, and a lead over it would prove nothing.
_REPRODUCED_WITHIN = 0.02


def with_interval(metrics: Json, name: str) -> str:
    return Metrics.model_validate(metrics).describe(name)


def finished_rows(table: Json) -> list[Json]:
    return [row for row in table["rows"] if row["result"]]


def row_name(row: Json) -> str:
    return ", ".join(map(str, row["labels"].values())) or row["result"]["dataset"]


def first_shown(table: Json) -> tuple[str, str]:
    """The part and the metric that a plot of the table draws."""
    if not table["show"]:
        return list(finished_rows(table)[0]["result"]["metrics"])[-1], "auc"
    part, name = table["show"][0].split(".")
    return part, name


def results_table(table: Json) -> pd.DataFrame:
    """A row per cell: its labels, then each shown metric with the published one beside it, then its sample."""
    if table["view"] == "audit":
        return audit_table(row["result"] for row in finished_rows(table))
    lines = []
    for row in table["rows"]:
        line = {name.removeprefix("settings."): str(value) for name, value in row["labels"].items()}
        metrics = row["result"]["metrics"] if row["result"] else {}
        shown = [each.split(".") for each in table["show"]] or [(part, "auc") for part in metrics]
        published = np.atleast_1d(row.get("published", [])).tolist()
        for number, (part, name) in enumerate(shown):
            line[f"{part} {name}".replace("_", " ")] = (
                with_interval(metrics[part], name) if part in metrics else _NOT_RUN
            )
            if name == "acc" and (rule := _neighbour_rule(row["result"], part)):
                line[RULE_COLUMN] = describe_rule(rule)
            if part in metrics and "spread" in row["result"]:
                line[f"{part} {name} sd"] = f"{row['result']['spread'][part][name]:.4f}"
            if number < len(published):
                line[f"published {name}"] = f"{published[number]:.3f}"
                if number == 0 and part in metrics:
                    line["difference"] = f"{metrics[part][name] - published[0]:+.3f}"
            if number == 0 and "aim" in row and part in metrics:
                line["aim"] = f"{row['aim']:.3f}, {'met' if metrics[part][name] >= row['aim'] else 'missed'}"
        if shown and (first := metrics.get(shown[0][0])):
            line |= {"windows": f"{first['windows']:,}", "split": first["split"]}
        lines.append(line)
    return pd.DataFrame(lines).fillna("")


def _neighbour_rule(result: Json | None, part: str) -> Json | None:
    """It is measured on the test part."""
    assessment = (result or {}).get("assessment") or {}
    return assessment.get("neighbour_rule") if part == "test" else None


def claims_table(table: Json) -> pd.DataFrame:
    """A paper's conclusions, each judged by the first metric shown, of its two rows."""
    rows, lines = {row_name(row): row for row in finished_rows(table)}, []
    for claim in table["published"].get("claims", ()):
        if {claim["better"], claim["worse"]} <= rows.keys():
            part, name = table["show"][0].split(".")
            ours = {each: rows[each]["result"]["metrics"][part] for each in (claim["better"], claim["worse"])}
            lead = ours[claim["better"]][name] - ours[claim["worse"]][name]
            margin = math.hypot(*(np.ptp(each["intervals"][name]) / 2 for each in ours.values()))
            verdict = "holds" if lead > margin else "reversed" if lead < -margin else "within the noise"
            for each, metrics in ours.items():
                if metrics[name] < np.ravel(rows[each].get("published", 0))[0] - _REPRODUCED_WITHIN:
                    verdict = f"not judged: {each} is short of the paper"
            line = {"the paper's conclusion": claim["claim"], f"our lead in {name}": f"{lead:+.3f} ± {margin:.3f}"}
            lines.append(line | {"verdict": verdict})
    return pd.DataFrame(lines)


def metrics_table(metrics: Mapping[str, Metrics]) -> pd.DataFrame:
    columns = {
        part: [*map(each.describe, METRICS), f"{each.threshold:.4f}", f"{each.windows:,}", each.split]
        for part, each in metrics.items()
    }
    return pd.DataFrame({"metric": [*METRICS, "cut-off", "windows", "split"]} | columns)


def stringency_table(card: ModelCard) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "stringency": f"{name} (default)" if name == card.default_stringency else name,
            "cut-off": f"{each.score:.4f}",
            "false-positive rate": f"{each.false_positive_rate:.2%}",
            f"{base_name(card.mark)}s called": "" if each.share_called is None else f"{each.share_called:.2%}",
            "validation recall": f"{each.recall:.1%}",
            "sites found": f"{each.counts.found:,} of {each.counts.sites:,}" if each.counts else "",
            "enrichment": describe_enrichment(each.counts) if each.counts else "",
        }
        for name, each in card.stringencies.items()
    )


def describe_enrichment(counts: CallCounts) -> str:
    if found := enrichment(counts):
        ratio, (low, high) = found
        return f"{factor(ratio)} [{factor(low)}, {factor(high)}]"
    return "too few to say"


def describe_rule(rule: Json) -> str:
    """The accuracy of the best single neighbouring base, and which it is."""
    return f"{with_interval(rule['metrics'], 'acc')}, {rule['rule']}"


def audit_table(results: Iterable[Json]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "dataset": result["dataset"],
            **{name: f"{result[name]:,}" for name in ("duplicates", "conflicts")},
            "split": split["split"],
            **{name: f"{split[name]:,}" for name in ("training", "dropped", "test")},
            "test overlapping training": f"{split['overlapping'] / split['test']:.1%}",
            "lookup rule's MCC": with_interval(split["lookup_rule"], "mcc"),
        }
        for result in results
        for split in result["splits"]
    )


def shortcut_table(results: Iterable[Json]) -> pd.DataFrame:
    """Audits that were stored before shortcuts were measured have no line."""
    lines = []
    for result in results:
        if "composition" not in result:
            continue
        line = {"dataset": result["dataset"], "flank composition's AUC": with_interval(result["composition"], "auc")}
        if "neighbour_rule" in result:
            line[RULE_COLUMN] = describe_rule(result["neighbour_rule"])
        for name, flanks in result["flanks"].items():
            line[f"{name}: GC"] = f"{flanks['gc']:.0%}"
            line[f"{name}: 3-mer spread"] = f"{flanks['spread']:.1f}"
        random = [name for name, flanks in result["flanks"].items() if flanks["looks_random"]]
        lines.append(line | {"unlike genomic DNA": " and ".join(random) or "neither"})
    return pd.DataFrame(lines)


def baseline_table(results: Mapping[str, Json]) -> pd.DataFrame:
    """Each model on held-out windows, and under it the motifs alone."""
    lines = []
    for name, result in results.items():
        assessment = result["assessment"]
        lines.append(_assessed(name, assessment["metrics"]))
        if baseline := assessment["motif_baseline"]:
            motifs = ", ".join(motif["pattern"] for motif in assessment["motifs"])
            lines.append(_assessed(f"motifs alone: {motifs}", baseline))
    return pd.DataFrame(lines).drop_duplicates(keep="last")


def false_calls_table(results: Mapping[str, Json]) -> pd.DataFrame:
    """Only a methylome says how much genome its windows cover."""
    lines = []
    for name, result in results.items():
        if rates := result["assessment"]["false_calls_per_megabase"]:
            by_recall = {f"false calls per Mb at recall {recall}": f"{rate:,.0f}" for recall, rate in rates.items()}
            lines.append({"model": name} | by_recall)
    return pd.DataFrame(lines)


def _assessed(name: str, metrics: Json) -> dict[str, str]:
    return {
        "model": name,
        "AUC": with_interval(metrics, "auc"),
        "AP": with_interval(metrics, "ap"),
        "cut-off": f"{metrics['threshold']:.3f}",
        "precision": with_interval(metrics, "precision"),
        "recall": with_interval(metrics, "recall"),
        "windows": f"{metrics['windows']:,}",
        "split": metrics["split"],
    }
