"""Print where MLflow's UI shows the latest runs. Left to itself, it opens a view for GenAI, which is empty."""

from fourmc.tracking.store import Store
from fourmc.tracking.tags import Tag

_ADDRESS = "http://127.0.0.1:5000"


def runs_address(store: Store, server: str = _ADDRESS) -> str:
    latest = next(store.runs({}, f"tags.`{Tag.KIND}` != 'partition'", page=1), None)
    page = f"experiments/{latest.info.experiment_id}/runs" if latest else "experiments"
    return f"{server}/#/{page}?workflowType=machine_learning"


if __name__ == "__main__":
    print(f"Open {runs_address(Store.open())}")
