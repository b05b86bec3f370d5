"""MLflow's forms of request body, so that one client fits both servers."""

import csv
import io
import json
from typing import Any

from fourmc.errors import UserError

_FORMS = ("inputs", "instances", "dataframe_split", "dataframe_records")


def read_payload(body: bytes, content_type: str) -> tuple[list[object], str | None]:
    """The inputs and the stringency."""
    try:
        if "csv" in content_type:
            return [_only(row) for row in csv.reader(io.StringIO(body.decode("utf-8-sig"))) if row][1:], None
        payload = json.loads(body)
        (form,) = (name for name in _FORMS if name in payload)
        rows = payload[form]["data"] if form == "dataframe_split" else payload[form]
        rows = _only(rows) if isinstance(rows, dict) else rows
        stringency = (payload.get("params") or {}).get("stringency")
        return [_only(row) for row in (rows if isinstance(rows, list) else [rows])], stringency and str(stringency)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error):
        raise UserError(f"Send CSV with a header, or JSON with one of {', '.join(_FORMS)}.") from None


def _only(row: Any) -> Any:
    """The cell of a row that has one column. Anything else is left to be refused as a window."""
    if isinstance(row, dict | list) and len(row) == 1:
        return next(iter(row.values() if isinstance(row, dict) else row))
    return row
