import gzip
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import fourmc
from fourmc import workflows
from fourmc.web.uploads import MOST_BYTES
from tests.payloads import WINDOWS, check_rest_contract
from tests.processes import FOURMC, serving, wait_until
from tests.toys import random_sequence, train_quickly, write_fasta

SCANS = "/api/models/E.coli/scans"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serving(*FOURMC, "web", cwd=tmp_path_factory.mktemp("web")) as client:
        yield client


@pytest.fixture
def page(client):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 380, "height": 700})
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(str(client.base_url)) or faults.append(request.url))
        page.goto(str(client.base_url))
        yield page
        assert not faults


def test_from_upload_to_a_download_that_equals_scans_output(page):
    genome = write_fasta("genome.fa", {"=<i>x</i>": random_sequence(30_000), "second": random_sequence(900, 1)})
    page.get_by_label("Model").select_option("E.coli")
    page.get_by_label("Stringency").select_option("low")
    page.get_by_label("choose a file").set_input_files(genome)
    page.get_by_role("button", name="Find sites").click()
    for kind in ("bed", "tsv"):
        with page.expect_download() as download:
            page.get_by_role("link", name=f"Download {kind}").click()
        called = workflows.scan(genome, "E.coli", f"sites.{kind}", stringency="low")["called"]
        assert download.value.path().read_bytes() == Path(f"sites.{kind}").read_bytes()
    assert Path("sites.tsv").read_text().splitlines()[1].startswith("'=")

    page.get_by_role("button", name="Position").click()
    first = Path("sites.tsv").read_text().splitlines()[1].split("\t")
    expect(page.locator("#sites tbody tr").first).to_contain_text(f"=<i>x</i>{first[1]}{first[2]}")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#page")).to_have_text(f"16 to 30 of {called:,}")
    assert page.locator("#track .plus").count() > 0 < page.locator("#track .minus").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_example_and_a_logo_by_keyboard(page):
    expect(page.get_by_role("button", name="Try an example")).to_be_enabled()
    page.get_by_role("button", name="Try an example").press("Enter")
    expect(page.locator("#results-title")).to_be_focused()
    for _ in range(7):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#logo .A")).to_have_count(41)
    expect(page.locator("#card")).to_contain_text("SMRT sequencing overcalls")


def test_the_page_shows_the_cause_of_a_refusal_and_lists_the_api(page):
    page.get_by_label("Paste sequences").fill(">p\nMKVLIAEFPQLLEIKQPFELLIAEFPQ")
    page.get_by_role("button", name="Find sites").click()
    expect(page.get_by_role("alert")).to_contain_text("The input holds protein")
    page.get_by_role("link", name="JSON API").click()
    expect(page.get_by_role("heading", name="POST /api/models/{species}/invocations")).to_be_visible()


def test_the_api_takes_mlflows_payloads(client):
    check_rest_contract(client, "/api/models/E.coli/invocations", fourmc.load("E.coli"))


@pytest.mark.parametrize(
    "content",
    [
        "\r\n".join(WINDOWS).lower().encode(),
        gzip.compress("".join(f">same\n{window}\n" for window in WINDOWS).encode()),
        "\n".join(["\ufeffName;Sequence", *(f"my site;{window}" for window in WINDOWS)]).encode(),
    ],
    ids=["bare", "duplicate ids", "table"],
)
def test_files_of_windows_scan_too(client, content):
    reply = client.post(SCANS, content=content).json()
    assert (reply["contigs"], reply["scored"]) == (4, 4)


def test_a_bad_window_in_a_table_names_its_line(client):
    reply = client.post(SCANS, content=f"id,sequence\na>b,{WINDOWS[0]}\nc,ACGT\n".encode())
    assert "The input, line 3: the length is 4" in reply.json()["message"]


def test_a_request_can_name_only_a_listed_model(client):
    for name in ("models:%2Ffourmc-E.coli@champion", "..", "%2E%2E", "e_coli"):
        assert client.post(f"/api/models/{name}/invocations", json={"inputs": WINDOWS}).status_code in (400, 404, 405)
    assert client.get("/api/models", headers={"Host": "other.invalid"}).status_code == 400


def test_too_large_an_input_is_refused_even_when_compressed(client):
    huge = b">a\n" + b"A" * MOST_BYTES
    for content in (huge, gzip.compress(huge, 1)):
        response = client.post(SCANS, content=content)
        assert (response.status_code, "limit of 32 MB" in response.text) == (413, True)


def test_a_new_champion_needs_no_restart(store):
    with serving(*FOURMC, "web") as client:

        def encoding():
            cards = {each["species"]: each["card"] for each in client.get("/api/models").json()}
            return "simulated" in cards and cards["simulated"]["settings"]["encoding"]

        assert not encoding()
        for name in ("nac", "binary"):
            train_quickly(name)
            workflows.promote("simulated")
            wait_until(lambda: encoding() == name, seconds=20)  # noqa: B023
