"""The MLflow model. This file is copied into each one, beside fourmc's inference code as `fourmc_runtime`."""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import BAD_REQUEST, MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

_COLUMN = "sequence"


class ServedPredictor(PythonModel):
    def load_context(self, context: Any) -> None:
        self._user_error = importlib.import_module("fourmc_runtime.errors").UserError
        bundles = importlib.import_module("fourmc_runtime.models.bundle")
        self._predictor = bundles.load_bundle(Path(context.artifacts["bundle"]))
        self._predictor.call([])  # Compile now, not in the first request.
        _keep_inputs_as_sent()

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:  # noqa: ARG002
        # A tensor of one column arrives with each window in a list of its own.
        cells = model_input.to_numpy()[:, 0].tolist()
        windows = [cell[0] if type(cell) is list and len(cell) == 1 else cell for cell in cells]
        try:
            return self._predictor.answer(windows, (params or {}).get("stringency"))
        except self._user_error as error:
            raise MlflowException(str(error), BAD_REQUEST) from None


def _keep_inputs_as_sent() -> None:
    """MLflow's server puts `inputs` and `instances` into a NumPy array of strings before a model sees them.

    Each cell is then as wide as the longest, so a small body can take gigabytes, and one nested value fails them all.
    No signature avoids that for every form of request, so the server's parser is wrapped. It hosts this model only.
    """
    if "mlflow.pyfunc.scoring_server.app" in sys.modules:
        server: Any = sys.modules["mlflow.pyfunc.scoring_server"]
        server.parse_tf_serving_input = partial(_parse_inputs, server.parse_tf_serving_input)


def _parse_inputs(mlflows_parser: Callable[..., Any], body: dict[str, Any], schema: Any = None) -> Any:
    if list(body) not in (["inputs"], ["instances"]):
        return mlflows_parser(body, schema=schema)
    (values,) = body.values()
    if isinstance(values, dict):
        if _COLUMN not in values:
            raise MlflowException(f"The inputs have no {_COLUMN!r}.", BAD_REQUEST)
        values = values[_COLUMN]
    if not isinstance(values, list):
        values = [values]
    cells = [value.get(_COLUMN) if isinstance(value, dict) else value for value in values]
    return pd.DataFrame({_COLUMN: pd.Series(cells, dtype=object)})


set_model(ServedPredictor())
