"""Which of a pipeline's further families take part in its study."""

import logging
from collections.abc import Iterable

from fourmc.data.partition import Partition
from fourmc.data.seen import seen_by_base
from fourmc.options import BASE
from fourmc.training.fine_tuning import base_file

# Past this many training windows, one trial of the family costs as much as a whole search of convnets.
MOST_WINDOWS = {"svm": 15_000, BASE: 30_000}
# No window that the base has seen scores its trials, so with many of them its scores would be of other data.
MOST_SEEN_SHARE = 0.1
_log = logging.getLogger(__name__)


def taking_part(families: Iterable[str], partition: Partition, base: str) -> tuple[str, ...]:
    kept = []
    for family in dict.fromkeys(each for each in families if each != "none"):
        if reason := _why_not(family, partition, base):
            _log.info("The family %s is left out: %s.", family, reason)
        else:
            kept.append(family)
    return tuple(kept)


def _why_not(family: str, partition: Partition, base: str) -> str | None:
    if len(partition.train) > MOST_WINDOWS.get(family, len(partition.train)):
        return f"it is too slow for more than {MOST_WINDOWS[family]:,} training windows"
    if family == BASE:
        seen = seen_by_base(base_file(base).parent)
        for name, part in (("training", partition.train), ("validation", partition.validation)):
            if (share := seen.overlaps(part.windows).mean()) > MOST_SEEN_SHARE:
                return f"it has already seen {share:.0%} of the {name} windows"
    return None
