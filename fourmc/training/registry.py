"""The architectures by name."""

import pkgutil

from fourmc.errors import unknown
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
    if arch not in ARCHITECTURES:
        raise unknown("architecture", arch, ARCHITECTURES)
    found: type[Settings] = pkgutil.resolve_name(f"fourmc.training.{ARCHITECTURES[arch]}")
    return found
