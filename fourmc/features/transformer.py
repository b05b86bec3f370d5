"""The encodings as a scikit-learn transformer."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import InputTags, Tags, TransformerTags

from ..errors import UserError
from ..sequence import parse_windows, presumed_mark
from .encodings import Features, column_names, encode_windows


class Encoder(TransformerMixin, BaseEstimator):
    """Windows, as text, to the columns of `encoding`: one name, or several joined with `+`."""

    def __init__(self, encoding: str = "binary") -> None:
        self.encoding = encoding

    def fit(self, X: Iterable[str], y: object = None) -> Self:  # noqa: ARG002
        return self

    def transform(self, X: Iterable[str]) -> Features:
        texts = np.ravel(np.asarray(X, object)).tolist()
        parsed = parse_windows(texts, presumed_mark(texts))
        for index, note in parsed.notes.items():
            raise UserError(f"Window {index + 1} cannot be encoded: {note}.")
        return encode_windows(parsed.windows, self.encoding)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:  # noqa: ARG002
        return np.array(column_names(self.encoding), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags = InputTags(one_d_array=True, two_d_array=False, string=True)
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        return tags
