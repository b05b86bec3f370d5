"""What every tracked command returns, and how it is kept with its run."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from fourmc.evaluation.assessment import Assessment
from fourmc.models.card import Metrics, Record

RESULT_FILE = "result.json"


class Result(Record):
    """`metrics` holds each part's metrics, under "validation", "cv", "test" and the like."""

    run_id: str
    dataset: str
    arch: str | None = None
    model: str | None = None  # A `models:/` URI.
    metrics: dict[str, Metrics] = Field(default_factory=dict)
    assessment: Assessment | None = None

    @property
    def figures(self) -> dict[str, Metrics]:
        """The same as `metrics`."""
        return self.metrics

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        found = self.model_dump(mode="json", exclude={"metrics", "assessment"}, exclude_none=True)
        found |= {part: each.model_dump() for part, each in self.metrics.items()}
        if self.assessment:
            found |= self.assessment.model_dump(exclude={"metrics", "curves"})
        return found


def upgraded(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored result in today's layout. The first release had `figures` and `details`."""
    fields = dict(stored)
    if "details" in fields:
        fields["metrics"] = fields.pop("figures")
        fields |= fields.pop("details")
    return fields
