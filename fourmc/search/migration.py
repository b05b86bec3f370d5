"""Reading a study of format 1, which kept its definition as one flat mapping of text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from fourmc.search.definition import Definition, without_defaults
from fourmc.search.space import Space
from fourmc.training.architecture import Dimension, FloatRange

_GENERATED_NAME = re.compile(r"(?P<species>.+)-[0-9a-f]{8}")
_DEFAULT_ARCHS = ["convnet", "cnn-rnn-attention"]
_CONVNET_SPACE: dict[str, Dimension] = {
    "filters": (32, 48, 64, 96),
    "kernel": (3, 5, 7, 9),
    "dense_units": (64, 128, 256),
    "dropout": FloatRange(0.1, 0.5),
    "batch_size": (128, 256, 512),
    "learning_rate": FloatRange(0.002, 0.02, log=True),
    "weight_decay": FloatRange(0.1, 1, log=True),
}


def definition_of_format_1(name: str, identity: Mapping[str, str]) -> Definition:
    fields = dict(identity)
    space: dict[str, dict[str, Any]] = {
        arch: {"varied": {}, "fixed": {}} for arch in fields.pop("architectures").split(", ")
    }
    for key in [key for key in fields if "." in key]:
        arch, setting = key.split(".")
        value = json.loads(fields.pop(key))
        space[arch]["varied" if isinstance(value, list | dict) else "fixed"][setting] = value
    data = {key: fields.pop(key) for key in ("the dataset", "the split", "the sampler")}
    folds = int(fields.pop("folds"))
    generated = _GENERATED_NAME.fullmatch(name)
    return Definition(
        name=None if generated else name,
        species=generated["species"] if generated else "",
        partition=None,
        options=data | without_defaults(fields),
        changes=Space.from_json(space).changes({"convnet": _CONVNET_SPACE}),
        space=space,
        folds=folds,
        prune=True,
        has_default_archs=list(space) == _DEFAULT_ARCHS,
        has_default_folds=folds == 0,
        code="0.1.0",
    )
