"""An imported dataset as a file."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from fourmc.data.archive import Archive, read_archive, write_archive
from fourmc.data.dataset import Dataset, Labels
from fourmc.sequence import MARK


class Content(NamedTuple):
    """What a dataset is, whatever it is called."""

    digest: str
    species: str
    mark: str

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(dataset.digest, dataset.species, dataset.mark)


class Summary(NamedTuple):
    content: Content
    positives: int
    negatives: int


def write_dataset(dataset: Dataset, path: Path) -> None:
    """A fixed test part must be the dataset's last rows, and a fixed validation part those before it."""
    sets = {"all": dataset.examples}
    if dataset.training_only:
        sets["training_only"] = dataset.training_only
    about: dict[str, Any] = Content.of(dataset)._asdict()
    about |= {name: getattr(dataset, name) for name in ("credit", "megabases", "positives", "negatives")}
    about |= {"test_windows": _count(dataset.published_test), "validation_windows": _count(dataset.fixed_validation)}
    write_archive(path, Archive(about, sets))


def read_dataset(name: str, path: Path) -> Dataset:
    about, sets, _ = read_archive(path)
    from_end = np.arange(len(sets["all"]))[::-1]
    tests, validations = about["test_windows"], about.get("validation_windows", 0)
    return Dataset(
        name,
        about["species"],
        about["credit"],
        sets["all"],
        published_test=from_end < tests if tests else None,
        megabases=about["megabases"],
        mark=about.get("mark", MARK),
        training_only=sets.get("training_only"),
        fixed_validation=(tests <= from_end) & (from_end < tests + validations) if validations else None,
    )


def read_summary(path: Path) -> Summary:
    about = read_archive(path, with_sets=False).description
    content = Content(about["digest"], about["species"], about.get("mark", MARK))
    return Summary(content, about["positives"], about["negatives"])


def _count(flags: Labels | None) -> int:
    return 0 if flags is None else int(flags.sum())
