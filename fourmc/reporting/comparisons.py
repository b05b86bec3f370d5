"""A paired comparison, as tables and as a plot of its differences."""

from collections.abc import Iterator
from pathlib import PurePath

import pandas as pd

from fourmc.models.card import METRICS
from fourmc.reporting.document import Block, Heading
from fourmc.reporting.plot import Plot, styled
from fourmc.reporting.tables import Json, with_interval

_SHOWN = ("auc", "ap", "acc", "mcc", "f1")
_MOST_DRAWN = 60
_ID_LETTERS = 6


def blocks(name: str, result: Json) -> Iterator[Block]:
    yield Heading(name)
    yield model_table(result)
    yield pair_table(result)
    yield method(result)
    yield differences(result)


def method(result: Json) -> str:
    first = next(iter(result["metrics"].values()))
    return (
        f"{result['dataset']}, {result['part']}: {first['windows']:,} windows, {first['positives']:,} positive; "
        f"{first['split']}. The 95% intervals and p come from {result['method']}, and p has Holm's correction."
    ) + "".join(f" The scores of {name} are {origin}." for name, origin in result.get("tables", {}).items())


def model_table(result: Json) -> pd.DataFrame:
    short = short_names(result)
    return pd.DataFrame(
        {"model": short[name]}
        | {each: with_interval(metrics, each) for each in _SHOWN}
        | {"cut-off": f"{metrics['threshold']:.3g}"}
        for name, metrics in result["metrics"].items()
    )


def pair_table(result: Json) -> pd.DataFrame:
    short = short_names(result)
    return pd.DataFrame(
        {
            "a": short[pair["a"]],
            "b": short[pair["b"]],
            f"{result['metric']}, a - b": "{:+.4f} [{:+.4f}, {:+.4f}]".format(pair["difference"], *pair["interval"]),
            "p": f"{pair['p']:.2g}",
        }
        for pair in result["pairs"]
    )


def model_numbers(result: Json) -> pd.DataFrame:
    lines = []
    for name, metrics in result["metrics"].items():
        line = {"model": name, "arch": result["archs"][name]}
        for each in METRICS:
            low, high = metrics["intervals"][each]
            line |= {each: metrics[each], f"{each} low": low, f"{each} high": high}
        lines.append(line | {each: metrics[each] for each in ("threshold", "windows", "positives", "split")})
    return pd.DataFrame(lines)


def pair_numbers(result: Json) -> pd.DataFrame:
    rows = [
        (pair["a"], pair["b"], metric, each["difference"], *each["interval"], each["p"], each["unadjusted_p"])
        for pair in result["pairs"]
        for metric, each in pair["by_metric"].items()
    ]
    return pd.DataFrame(rows, columns=["a", "b", "metric", "difference", "low", "high", "p", "unadjusted p"])


def short_names(result: Json) -> dict[str, str]:
    """A model goes by its architecture and a table by its file, with more of its name where two would be alike."""
    archs = result["archs"]
    plain = [arch or PurePath(name).name for name, arch in archs.items()]
    longer = [f"{arch} {_abridged(name)}" if arch else name for name, arch in archs.items()]
    chosen = [short if plain.count(short) == 1 else long for short, long in zip(plain, longer, strict=True)]
    return dict(zip(archs, chosen if len(set(chosen)) == len(chosen) else archs, strict=True))


@styled
def differences(result: Json) -> Plot:
    pairs, short = result["pairs"][:_MOST_DRAWN], short_names(result)
    caption = "Each line is a paired 95% interval. Right of zero, the first model is the better one."
    plot = Plot.new("differences", caption, 8, 1.2 + 0.3 * len(pairs))
    axes = plot.panels(1)[0]
    margins = [pair["interval"][1] - pair["difference"] for pair in pairs]
    axes.errorbar([pair["difference"] for pair in pairs], range(len(pairs)), xerr=margins, fmt="o")
    axes.axvline(0, color="black", linewidth=1)
    axes.set_yticks(range(len(pairs)), [f"{short[pair['a']]} vs {short[pair['b']]}" for pair in pairs])
    axes.set(xlabel=f"Difference in {result['metric'].upper()}", ylim=(len(pairs) - 0.5, -0.5))
    return plot


def _abridged(name: str) -> str:
    bare = name.removeprefix("runs:/").removeprefix("models:/").removeprefix("m-")
    return bare[:_ID_LETTERS] if len(bare) == 32 else bare
