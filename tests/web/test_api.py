"""The JSON API, with no browser."""

import gzip
import json
import socket

import pytest

import fourmc
from fourmc.sequence import decode
from fourmc.web.uploads import MOST_BYTES
from tests.payloads import WINDOWS, check_rest_contract
from tests.toys import random_windows

SCANS = "/api/models/E.coli/scans"
INVOCATIONS = "/api/models/E.coli/invocations"


def test_the_api_takes_mlflows_payloads(client):
    check_rest_contract(client, INVOCATIONS, fourmc.load("E.coli"))


@pytest.mark.parametrize(
    "content",
    [
        "\r\n".join(WINDOWS).lower().encode(),
        gzip.compress("".join(f">same\n{window}\n" for window in WINDOWS).encode()),
        "\n".join(["\ufeffName;Sequence", *(f"my site;{window}" for window in WINDOWS)]).encode(),
    ],
    ids=["bare", "duplicate ids", "table"],
)
def test_files_of_windows_are_scored_as_windows(client, content):
    reply = client.post(SCANS, content=content).json()
    assert (reply["kind"], reply["scored"]) == ("windows", 4)
    page = client.get(f"/api/scans/{reply['id']}/sites")
    assert json.loads(page.headers["X-Provenance"]) == reply["provenance"]


def test_a_request_can_name_only_a_listed_model(client):
    for name in ("models:%2Ffourmc-E.coli@champion", "..", "%2E%2E", "e_coli"):
        assert client.post(f"/api/models/{name}/invocations", json={"inputs": WINDOWS}).status_code in (400, 404, 405)
    assert client.get("/api/models", headers={"Host": "other.invalid"}).status_code == 400


def test_too_large_an_input_is_refused_even_when_compressed(client):
    huge = b">a\n" + b"A" * MOST_BYTES
    for content in (huge, gzip.compress(huge, 1)):
        response = client.post(SCANS, content=content)
        assert (response.status_code, "limit of 32 MB" in response.text) == (413, True)


def test_a_stringency_in_the_address_counts_and_is_named_in_the_reply(client):
    model, windows = fourmc.load("E.coli"), decode(random_windows(200))
    calls = {}
    for name in ("balanced", "high"):
        reply = client.post(INVOCATIONS, params={"stringency": name}, json={"inputs": windows}).json()
        calls[name] = [each["call"] for each in reply["predictions"]]
        assert calls[name] == model.call(windows, name).calls.tolist()
        assert reply["provenance"]["stringency"] == name
        assert reply["provenance"]["cutoff"] == model.stringency(name).score
    assert calls["balanced"] != calls["high"]


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [("stringency=low", 400, "different"), ("stringancy=high", 400, "stringancy"), ("version=v9", 409, "not v9")],
)
def test_no_parameter_is_ignored(client, query, status, cause):
    reply = client.post(f"{INVOCATIONS}?{query}", json={"inputs": WINDOWS, "params": {"stringency": "high"}})
    assert reply.status_code == status
    assert cause in reply.json()["message"]


def test_a_dropped_upload_logs_nothing(client):
    head = f"POST {SCANS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\nExpect: 100-continue\r\n\r\n"
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(head.encode())
        assert b"100 Continue" in connection.recv(100)
    assert client.post(SCANS, content=WINDOWS[0]).is_success
    assert "Traceback" not in client.process.log()
