"""A page that is reloaded, left or opened anew says what its result is of."""

from playwright.sync_api import expect

from fourmc import workflows
from fourmc.sequence import decode
from fourmc.web.server import create_app
from tests.payloads import WINDOWS
from tests.processes import wait_until
from tests.toys import random_sequence, random_windows, train_quickly
from tests.web.steps import in_thread, rows_of, submit, two_contigs


def test_a_reload_still_knows_whether_the_result_is_of_the_text(page):
    submit(page, random_sequence(500))
    page.reload()
    expect(page.locator("#results")).to_be_visible()
    expect(page.locator("#outdated")).to_be_empty()
    page.locator("#text").fill(random_sequence(500, 1))
    page.reload()
    expect(page.locator("#outdated")).to_contain_text("the earlier input")
    submit(page, two_contigs())
    page.reload()
    expect(page.locator("#outdated")).to_contain_text("the input that is now above, and not genome.fa")


def test_back_and_the_api_page_lead_to_the_earlier_result(page):
    submit(page, WINDOWS[0])
    submit(page, " ".join(decode(random_windows(3))))
    assert len(rows_of(page)) == 3
    page.go_back()
    expect(page.locator("#sites tbody tr")).to_have_count(1)
    page.get_by_role("link", name="JSON API").click()
    expect(page.locator("#requests section").first).to_be_visible()
    page.get_by_role("link", name="the page").click()
    expect(page.locator("#sites tbody")).to_contain_text(WINDOWS[0][:20])


def test_a_new_page_chooses_no_species_and_a_phone_shows_the_middle_of_the_logo(tab, client):
    tab.goto(str(client.base_url))
    submit(tab, WINDOWS[0])
    expect(tab.locator("#error")).to_have_text("Choose the model of your species.")
    tab.locator("#model").select_option("E.coli")
    submit(tab)
    tab.locator("#sites tbody button").click()
    expect(tab.locator("#logo")).to_be_visible()
    logo = tab.locator("#logo").bounding_box()
    assert 150 < logo["x"] + logo["width"] / 2 < 230


def test_a_form_and_a_misspelt_key_are_refused(client):
    upload = client.post("/api/models/E.coli/scans", files={"file": ("windows.txt", "\n".join(WINDOWS))})
    assert (upload.status_code, "--data-binary @FILE" in upload.json()["message"]) == (400, True)
    for body in ({"param": {"stringency": "high"}}, {"params": {"stringncy": "high"}}):
        reply = client.post("/api/models/E.coli/invocations", json={"inputs": WINDOWS} | body)
        assert (reply.status_code, "Did you mean" in reply.json()["message"]) == (400, True)


def test_a_new_champion_under_a_deleted_ones_name_and_version_takes_over(tab, store):
    def scored(address):
        key = tab.request.post(f"{address}/api/models/simulated/scans", data=WINDOWS[0]).json()["id"]
        return tab.request.get(f"{address}/api/scans/{key}/sites").json()[0]["score"]

    workflows.promote("simulated", model=train_quickly("nac").model)
    with in_thread(create_app()) as address:
        before = scored(address)
        second = train_quickly()
        store.client.delete_registered_model("fourmc-simulated")
        assert workflows.promote("simulated", model=second.model).version == 1
        wait_until(lambda: scored(address) != before, seconds=20)
