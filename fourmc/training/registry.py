"""The architectures by name."""

import pkgutil
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fourmc.errors import UserError
from fourmc.training.architecture import Settings

if TYPE_CHECKING:
    from fourmc.training.outside import Outside

# Modules are named, not imported, so that fitting a forest never loads TensorFlow.
ARCHITECTURES = {
    "convnet": "neural.convnet:ConvnetSettings",
    "residual": "neural.residual:ResidualSettings",
    "lookup": "neural.lookup:LookupSettings",
    "cnn": "neural.deepdna4mc:CnnSettings",
    "rnn": "neural.deepdna4mc:RnnSettings",
    "cnn-rnn": "neural.deepdna4mc:CnnRnnSettings",
    "rnn-attention": "neural.deepdna4mc:RnnAttentionSettings",
    "cnn-rnn-attention": "neural.deepdna4mc:CnnRnnAttentionSettings",
    "deep4mc": "neural.deep4mc:Deep4mcSettings",
    "adaboost": "classical.classifiers:AdaBoostSettings",
    "decision-tree": "classical.classifiers:DecisionTreeSettings",
    "gradient-boosting": "classical.classifiers:GradientBoostingSettings",
    "knn": "classical.classifiers:KnnSettings",
    "logistic-regression": "classical.classifiers:LogisticRegressionSettings",
    "random-forest": "classical.classifiers:RandomForestSettings",
    "sgd": "classical.classifiers:SgdSettings",
    "svm": "classical.classifiers:SvmSettings",
    "stack": "classical.stack:StackSettings",
}

# Those from outside that a user has named, here or in the process that sent this one its work.
_outside: dict[str, "Outside"] = {}


def settings_class(arch: str) -> type[Settings]:
    """It imports nothing of a user's, so `arch` may come from a card, a run or a study."""
    if arch in ARCHITECTURES:
        found: type[Settings] = pkgutil.resolve_name(f"fourmc.training.{ARCHITECTURES[arch]}")
        return found
    if arch not in _outside:
        raise UserError(f"{arch} is not part of fourmc, and its code runs only if you name it. Give it with --arch.")
    return _outside[arch].settings


def register(outside: Iterable["Outside"]) -> None:
    _outside.update({each.name: each for each in outside})


def registered(archs: Iterable[str]) -> tuple["Outside", ...]:
    """Those of `archs` that are from outside."""
    return tuple(_outside[arch] for arch in dict.fromkeys(archs) if arch in _outside)
