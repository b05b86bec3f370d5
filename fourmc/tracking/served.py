"""The MLflow model. This file is copied into each one, beside fourmc's inference code as `fourmc_runtime`."""

import importlib
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import BAD_REQUEST, MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel


class ServedPredictor(PythonModel):
    def load_context(self, context: Any) -> None:
        self._user_error = importlib.import_module("fourmc_runtime.errors").UserError
        bundles = importlib.import_module("fourmc_runtime.models.bundle")
        self._predictor = bundles.load_bundle(Path(context.artifacts["bundle"]))
        self._predictor.call([])  # Compile now, not in the first request.

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        # A tensor of one column arrives with each window in a list of its own.
        cells = model_input.to_numpy()[:, 0].tolist()
        windows = [cell[0] if type(cell) is list and len(cell) == 1 else cell for cell in cells]
        try:
            return self._predictor.answer(windows, (params or {}).get("stringency"))
        except self._user_error as error:
            raise MlflowException(str(error), BAD_REQUEST) from None


set_model(ServedPredictor())
