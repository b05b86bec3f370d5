"""Results, which are kept in memory for browsing."""

import hmac
import secrets
import threading
from collections import OrderedDict
from dataclasses import asdict, dataclass
from typing import Any

from fourmc.errors import UserError
from fourmc.web.models import Model
from fourmc.web.provenance import Provenance
from fourmc.web.queries import ScanQuery
from fourmc.web.sites import CalledSites
from fourmc.web.uploads import opened_upload
from fourmc.web.windows import ScoredWindows

_KEPT_RESULTS, _KEPT_BYTES = 50, 200_000_000


@dataclass(frozen=True)
class Result:
    key: str
    model: Model
    provenance: Provenance
    rows: CalledSites | ScoredWindows

    def summary(self) -> dict[str, Any]:
        downloads = {kind: self.provenance.file_name(ending) for kind, ending in self.rows.endings.items()}
        return {"id": self.key, "provenance": asdict(self.provenance), **self.rows.summary(), "downloads": downloads}


class Results:
    """The latest results, under ids that cannot be guessed. The same request gets the same id, and so takes no room."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, Result] = OrderedDict()
        self._secret = secrets.token_bytes()
        self._one_at_a_time = threading.Lock()  # A scan uses every core, and more at once would only use more memory.

    def compute(self, model: Model, content: bytes, query: ScanQuery) -> Result:
        provenance = Provenance.of(model, query.stringency, content, query.name)
        key = hmac.digest(self._secret, repr((model.identity, provenance, query.circular)).encode(), "sha256")[
            :12
        ].hex()
        with self._one_at_a_time:
            if key not in self._kept:
                rows = score_upload(model, content, query)
                self._make_room()
                self._kept[key] = Result(key, model, provenance, rows)
            self._kept.move_to_end(key)
            return self._kept[key]

    def get(self, key: str) -> Result:
        if (result := self._kept.get(key)) is None:
            raise UserError("These results have expired: the server keeps only the latest. Find the sites again.")
        return result

    def _make_room(self) -> None:
        while len(self._kept) >= _KEPT_RESULTS or sum(each.rows.size for each in self._kept.values()) > _KEPT_BYTES:
            self._kept.popitem(last=False)


def score_upload(model: Model, content: bytes, query: ScanQuery) -> CalledSites | ScoredWindows:
    with opened_upload(content, query.name) as upload:
        if upload.has_windows:
            return ScoredWindows.read(upload.path, model.predictor, query.stringency)
        return CalledSites.read(upload.path, model.predictor, query.stringency, query.circular)
