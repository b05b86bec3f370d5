"""The parameters of each request. One that is misspelt is refused, since ignoring it would change the result."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ModelQuery(_Query):
    stringency: str | None = Field(None, description="One of the card's. Unset: the model's default.")
    version: str | None = Field(None, max_length=100, description="Refuse if the model is no longer this version.")


class ScanQuery(ModelQuery):
    circular: bool = Field(False, description="Join the ends of each sequence. Windows are never joined.")
    name: str | None = Field(None, max_length=255, description="The input's name, for messages and downloads.")


class PageQuery(_Query):
    sort: Literal["position", "score", "strand"] = Field("position", description="Position is the input's order.")
    descending: bool = False
    start: int = Field(0, ge=0, description="How many rows to pass over.")
    size: int = Field(25, ge=1, le=1000)
    contig: str | None = Field(None, description="Only the sites of this sequence.")
    position: int | None = Field(
        None, ge=1, lt=2**62, description="Start at the contig's first site from here on, or else at its last."
    )


class Page(NamedTuple):
    rows: list[dict[str, Any]]
    start: int
    total: int
