"""What made a result. It goes with the result into every reply, onto the page and into the names of downloads."""

import hashlib
import re
from dataclasses import dataclass

from fourmc.web.models import Model

_FILE_ENDINGS = re.compile(r"(\.\w{1,5})?(\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)
_LONGEST_STEM = 80


@dataclass(frozen=True)
class Provenance:
    species: str  # The model's name, such as E.coli or E.coli:6mA.
    mark: str
    version: str
    source: str
    stringency: str
    cutoff: float
    input_name: str | None
    input_sha256: str

    @classmethod
    def of(cls, model: Model, stringency: str | None, content: bytes, name: str | None = None) -> Provenance:
        stringency = stringency or model.predictor.card.default_stringency
        cutoff = model.predictor.stringency(stringency).score
        digest = hashlib.sha256(content).hexdigest()
        return cls(
            model.species, model.predictor.card.mark, model.version, model.source, stringency, cutoff, name, digest
        )

    def file_name(self, ending: str) -> str:
        """Of letters that are safe in a header and on every file system."""
        stem = _FILE_ENDINGS.sub("", self.input_name or "", count=1)[:_LONGEST_STEM]
        stem = stem or f"input-{self.input_sha256[:8]}"
        name = f"{stem}_{self.species}_{self.version}_{self.stringency}_cutoff-{self.cutoff:.3f}{ending}"
        return re.sub(r"[^\w.-]", "-", name, flags=re.ASCII)
