"""Browsing a result, which says what made it and outlives a reload."""

import hashlib
import re
from pathlib import Path

from playwright.sync_api import expect

import fourmc
from fourmc import workflows
from fourmc.web.server import create_app
from tests.payloads import WINDOWS
from tests.processes import wait_until
from tests.toys import train_quickly
from tests.web.steps import download, in_thread, rows_of, submit, table_of, two_contigs

LETTERS = """svg => [...svg.querySelectorAll("[transform]")].map((letter) => {
  const { e: x, f: foot } = letter.transform.baseVal[0].matrix;
  return [Math.floor(x / 20), letter.textContent, foot <= svg.querySelector("line").y1.baseVal.value];
})"""


def test_a_result_keeps_its_own_settings_whatever_the_form_says(page):
    genome, model = two_contigs(), fourmc.load("E.coli")
    page.locator("#stringency").select_option("low")
    held = []
    page.route("**/scans?*", lambda route: held.append(route))
    page.locator("#file").set_input_files(genome.resolve())
    page.locator("#submit").click()
    wait_until(lambda: page.title() and held)
    page.locator("#model").select_option("C.elegans")
    page.locator("#stringency").select_option("high")
    held[0].continue_()

    version, cutoff = f"shipped-{model.card.fourmc_version}", model.stringency("low").score
    expect(page.locator("#outdated")).to_contain_text(f"E.coli {version} at low")
    digest = hashlib.sha256(genome.read_bytes()).hexdigest()[:8]
    for fact in ("genome.fa", digest, f"E.coli {version}", f"low, cut-off {cutoff:.3f}"):
        expect(page.locator("#provenance")).to_contain_text(fact)
    for kind in ("bed", "tsv"):
        saved = download(page, kind)
        workflows.scan(genome, "E.coli", f"sites.{kind}", stringency="low")
        assert saved.path().read_bytes() == Path(f"sites.{kind}").read_bytes()
        assert saved.suggested_filename == f"genome_E.coli_{version}_low_cutoff-{cutoff:.3f}.{kind}"


def test_filtering_jumping_and_paging_outlive_a_reload(page):
    genome = two_contigs()
    workflows.scan(genome, "E.coli", "sites.tsv", stringency="balanced")
    positions = [int(row[1]) for row in table_of("sites.tsv") if row[0] == "second"]
    page.locator("#stringency").select_option("balanced")
    submit(page, genome)
    assert "=<i>x</i>" in {row[3] for row in rows_of(page)}
    score = page.locator("#sites td").nth(1).bounding_box()
    assert score["x"] + score["width"] < 340
    assert page.evaluate("document.documentElement.scrollWidth") <= 380

    total = len(positions)
    page.locator("#contig").select_option("second")
    expect(page.locator("#page")).to_have_text(f"1 to 15 of {total}")
    assert {row[3] for row in rows_of(page)} == {"second"}
    page.locator("#position").fill(f"{positions[-20]:,}")
    page.keyboard.press("Enter")
    expect(page.locator("#page")).to_have_text(f"{total - 19} to {total - 5} of {total}")
    assert rows_of(page)[0][0] == f"{positions[-20]:,}"
    page.locator("#next").evaluate("button => { button.click(); button.click(); }")
    last_page = f"{total - 4} to {total} of {total}"
    expect(page.locator("#page")).to_have_text(last_page)
    page.locator("#next").dispatch_event("click")

    before = rows_of(page)
    page.reload()
    expect(page.locator("#page")).to_have_text(last_page)
    assert rows_of(page) == before
    chosen = [page.locator(f"#{menu}").input_value() for menu in ("model", "stringency", "contig")]
    assert chosen == ["E.coli", "balanced", "second"]
    page.locator("#position").fill("2001")
    page.keyboard.press("Enter")
    expect(page.locator("#result-error")).to_contain_text("past the end of second")


def test_a_letter_is_above_the_line_just_where_it_raises_the_score(page):
    window = WINDOWS[1]
    submit(page, window)
    page.locator("#sites tbody button").click()
    expect(page.locator("#logo")).to_be_visible()
    letters = page.locator("#logo").evaluate(LETTERS)
    mutants = [window[:at] + base + window[at + 1 :] for at, base, _ in letters]
    own, *scores = fourmc.load("E.coli").call([window, *mutants]).scores
    assert len(letters) == 40 * 3
    assert [above for *_, above in letters] == [score > own for score in scores]


def test_an_expired_result_and_a_stopped_server_are_named(tab):
    with in_thread(create_app()) as address:
        tab.goto(f"{address}/?model=E.coli")
        submit(tab, WINDOWS[0])
        for number in range(50):
            assert tab.request.post(f"{address}/api/models/E.coli/scans?name={number}", data=WINDOWS[0]).ok
        tab.locator("#tsv").click()
        expect(tab.locator("#result-error")).to_contain_text("expired")
        tab.reload()
        expect(tab.locator("#error")).to_contain_text("expired")
    submit(tab)
    expect(tab.locator("#error")).to_contain_text("Check that `fourmc web` is running")


def test_an_open_page_is_told_of_a_promotion_and_outlives_a_damaged_champion(tab, store):
    def offered(address):
        return {each["species"]: each.get("version") for each in tab.request.get(f"{address}/api/models").json()}

    train_quickly("nac")
    workflows.promote("simulated")
    tab.add_init_script("setInterval = () => {}")  # The page is to learn of the promotion from its own request.
    with in_thread(create_app()) as address:
        tab.goto(f"{address}/?model=simulated&stringency=balanced")
        submit(tab, WINDOWS[0])
        train_quickly("binary")
        workflows.promote("simulated")
        wait_until(lambda: offered(address)["simulated"] == "v2")
        submit(tab)
        expect(tab.locator("#notice")).to_contain_text("from v1 to v2")
        expect(tab.locator("#card")).to_contain_text("(v2)")
        expect(tab.locator("#outdated")).to_contain_text("simulated v1")
        submit(tab)
        expect(tab.locator("#provenance")).to_contain_text(re.compile("simulated v2.*balanced"))
        workflows.promote("simulated", version=1)
        wait_until(lambda: offered(address)["simulated"] == "v1")
        tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(tab.locator("#notice")).to_contain_text("from v2 to v1")
        expect(tab.locator("#card")).to_contain_text("MCC's cut-off")

    for card in Path().rglob("card.json"):
        card.write_text("damaged")
    with in_thread(create_app()) as address:
        tab.goto(f"{address}/?model=simulated")
        expect(tab.locator("#card")).to_contain_text("cannot be loaded")
        tab.locator("#model").select_option("E.coli")
        submit(tab, WINDOWS[0])
        expect(tab.locator("#provenance")).to_contain_text("E.coli shipped")
