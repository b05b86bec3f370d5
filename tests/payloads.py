"""What both REST interfaces must do."""

import pytest

from fourmc.sequence import decode
from tests.toys import planted_examples

WINDOWS = decode(planted_examples(4, share=1).windows)
FORMS = [
    {"inputs": WINDOWS},
    {"instances": WINDOWS},
    {"inputs": [[window] for window in WINDOWS]},
    {"dataframe_records": [{"id": "site", "sequence": window} for window in WINDOWS]},
    {"dataframe_split": {"columns": ["id", "sequence"], "data": [["site", window] for window in WINDOWS]}},
    {"inputs": {"sequence": WINDOWS}},
    {"instances": [{"sequence": window} for window in WINDOWS]},
    {"dataframe_records": [{"sequence": window} for window in WINDOWS]},
    {"dataframe_split": {"columns": ["sequence"], "data": [[window] for window in WINDOWS]}},
]


def check_rest_contract(client, path, predictor):
    def scores(response):
        assert response.status_code == 200, response.text
        return [record["score"] for record in response.json()["predictions"]]

    expected = pytest.approx(predictor.predict(WINDOWS)["score"].tolist(), abs=1e-6)
    for form in FORMS:
        assert scores(client.post(path, json=form)) == expected
    assert (
        scores(client.post(path, content="\n".join(["sequence", *WINDOWS]), headers={"Content-Type": "text/csv"}))
        == expected
    )

    for inputs in ([None, 12, "ACGT", WINDOWS[0]], [12, None, "ACGT", WINDOWS[0]], ["ACGT", 1.5, None, WINDOWS[0]]):
        response = client.post(path, json={"inputs": inputs})
        assert scores(response) == [None, None, None, pytest.approx(expected.expected[0], abs=1e-6)]
        assert [bool(record["note"]) for record in response.json()["predictions"]] == [True, True, True, False]

    for payload, cause in (
        ({"inputs": ["ACGT"]}, "length is 4"),
        ({"inputs": WINDOWS, "params": {"stringency": "x"}}, "Unknown stringency"),
    ):
        response = client.post(path, json=payload)
        assert (response.status_code, cause in response.json()["message"]) == (400, True)
    for payload in ({"inputs": []}, {"inputs": [12]}, {"inputs": [None]}, {"other": 1}, []):
        assert client.post(path, json=payload).status_code == 400
