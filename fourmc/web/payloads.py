"""MLflow's forms of request body, so that one client fits both servers."""

import csv
import io
import json
from typing import Any

from fourmc.errors import UserError, unknown

_FORMS = ("inputs", "instances", "dataframe_split", "dataframe_records")
_COLUMN = "sequence"


def read_payload(body: bytes, content_type: str) -> tuple[list[object], str | None]:
    """The inputs and the stringency."""
    try:
        if "csv" in content_type:
            return [row[_COLUMN] for row in csv.DictReader(io.StringIO(body.decode("utf-8-sig")))], None
        payload = json.loads(body)
        (form,) = (name for name in _FORMS if name in payload)
        rows = payload[form]
        if form == "dataframe_split":
            rows = [dict(zip(rows["columns"], row, strict=False)) for row in rows["data"]]
        elif isinstance(rows, dict):
            rows = rows[_COLUMN]
        params = payload.get("params") or {}
        for keys, known in ((payload, (form, "params")), (params, ("stringency",))):
            for key in keys.keys() - known:
                raise unknown("key", key[:100], known)
        stringency = params.get("stringency")
        return list(map(_window, rows if isinstance(rows, list) else [rows])), stringency and str(stringency)
    except ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error:
        raise UserError(
            f"Send CSV, or JSON with one of {', '.join(_FORMS)}. A table needs a {_COLUMN} column."
        ) from None


def _window(row: Any) -> Any:
    """Anything that holds no window is left to be refused as one."""
    if isinstance(row, dict):
        return row.get(_COLUMN)
    return row[0] if isinstance(row, list) and len(row) == 1 else row
