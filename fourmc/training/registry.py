"""The architectures by name."""

import pkgutil
from collections.abc import Iterable
from typing import cast

from fourmc.errors import UserError
from fourmc.options import OwnArch
from fourmc.training.architecture import Settings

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


def settings_class(arch: str) -> type[Settings]:
    """It imports nothing of a user's, so `arch` may come from a card, a run or a study."""
    if isinstance(arch, OwnArch):
        return cast(type[Settings], arch.unpickled.settings)
    if arch not in ARCHITECTURES:
        raise UserError(f"{arch} is not part of fourmc, and its code runs only if you name it. Give it with --arch.")
    return cast(type[Settings], pkgutil.resolve_name(f"fourmc.training.{ARCHITECTURES[arch]}"))


def source_digests(archs: Iterable[str | None]) -> dict[str, str]:
    """Of those that are a user's."""
    return {str(arch): arch.digest for arch in archs if isinstance(arch, OwnArch)}
