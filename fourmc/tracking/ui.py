"""Print where MLflow's UI shows the latest runs. Left to itself, it opens a view for GenAI, which is empty."""

import os
from urllib.parse import quote, urlencode

from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag


def runs_address(store: Store, server: str) -> str:
    """The trials of the latest search by score, or else the latest runs.

    Only trials all have a score, and Compare draws a run without one above the best.
    """
    query = {"workflowType": "machine_learning"}
    latest = next(
        store.runs({}, *(f"tags.`{Tag.KIND}` != '{each}'" for each in ("partition", "dataset")), page=1), None
    )
    if latest is None:
        return f"{server}/#/experiments?{urlencode(query)}"
    experiment = latest.info.experiment_id
    trials = f"tags.{Tag.KIND} = 'trial'"
    if store.client.search_runs([experiment], trials, max_results=1):
        query |= {"searchFilter": trials, "orderByKey": "metrics.`score`", "orderByAsc": "false"}
    return f"{server}/#/experiments/{experiment}/runs?{urlencode(query, quote_via=quote)}"


if __name__ == "__main__":
    print("Open", runs_address(Store.open(), f"http://127.0.0.1:{os.environ.get('MLFLOW_PORT', 5000)}"))
