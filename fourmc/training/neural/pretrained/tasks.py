"""The corpus as tasks for one network: each benchmark, and each target's sites against its real genome."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourmc.data.catalogue import target_of
from fourmc.data.corpus import Corpus
from fourmc.data.dataset import Examples
from fourmc.data.species import Target
from fourmc.sequence import MARK, Windows
from fourmc.training.flanks import swap_flanks

NO_TASK = -1
_FEWEST_GENOMIC_NEGATIVES = 15_000


@dataclass(frozen=True)
class TaskRows:
    """One epoch's windows, shuffled."""

    windows: Windows
    labels: NDArray[np.float32]
    targets: NDArray[np.int32]
    # Shape (n, 2). A benchmark's positive also serves its target's genome task; any other window has one task.
    tasks: NDArray[np.int32]


def genome_task(target: Target) -> str:
    return f"genome/{target}"


def target_of_task(task: str) -> Target:
    return target_named(task.removeprefix("genome/")) if task.startswith("genome/") else target_of(task)


def target_named(name: str) -> Target:
    """The reverse of `str`."""
    species, _, mark = name.partition(":")
    return Target(species, mark or MARK)


def task_names(corpus: Corpus) -> list[str]:
    return [*corpus.train, *map(genome_task, corpus.genomic_negatives)]


def draw_epoch(
    corpus: Corpus, targets: list[Target], known_tasks: list[str], swap_share: float, random: np.random.Generator
) -> TaskRows:
    """Every benchmark window, and a fresh sample of each genome that is about as large as its target's positives.

    Targets and tasks are numbered by their place in the two lists.
    """
    sets = dict(corpus.train)
    for target, negatives in corpus.genomic_negatives.items():
        wanted = max(corpus.examples_of(target).positives, _FEWEST_GENOMIC_NEGATIVES)
        windows = random.permutation(negatives)[:wanted]
        sets[genome_task(target)] = Examples(windows, np.zeros(len(windows), bool))
    numbers = {name: number for number, name in enumerate(known_tasks)}
    sizes = [len(examples) for examples in sets.values()]
    joined = Examples.join(swap_flanks(examples, swap_share, random) for examples in sets.values())
    target_numbers = np.repeat([targets.index(target_of_task(name)) for name in sets], sizes)
    own = np.repeat([numbers[name] for name in sets], sizes)
    genomic = np.repeat([numbers.get(genome_task(target_of_task(name)), NO_TASK) for name in sets], sizes)
    tasks = np.stack([own, np.where(joined.labels, genomic, NO_TASK)], axis=1)
    order = random.permutation(len(joined))
    return TaskRows(
        joined.windows[order],
        joined.labels[order].astype(np.float32),
        target_numbers[order].astype(np.int32),
        tasks[order].astype(np.int32),
    )
