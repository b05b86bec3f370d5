"""Promotions racing in several processes, on whichever store the environment names."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from fourmc import workflows
from fourmc.tracking import registry
from fourmc.tracking.store import Store
from fourmc.tracking.workspace import Workspace
from tests.toys import planted_dataset, train_quickly

RACERS = ("nac", "binary", "anf")


def _train_and_promote(dataset, encoding, on_own_machine):
    if on_own_machine:
        # Processes on separate machines share no lock.
        lock = Workspace.lock
        Workspace.lock = lambda self, name: lock(self, f"{name} {encoding}" if name == "registry" else name)
    run_id = train_quickly(encoding, dataset, test=False).run_id
    workflows.promote(dataset)
    if on_own_machine:
        Workspace.lock = lock
    return run_id


def rounds_won_by_the_best(rounds, on_own_machines):
    store, won = Store.open(), 0
    with ProcessPoolExecutor(len(RACERS), multiprocessing.get_context("spawn")) as pool:
        for number in range(rounds):
            name = f"round{number}"
            store.library.add(planted_dataset(300, name=name, species=name))
            run_ids = list(pool.map(_train_and_promote, [name] * len(RACERS), RACERS, [on_own_machines] * len(RACERS)))
            won += registry.champions(store)[name].model.run_id == run_ids[RACERS.index("binary")]
    return won
