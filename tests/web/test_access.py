"""The page by keyboard alone, and behind a proxy."""

import httpx
import pytest
from fastapi import FastAPI, Request, Response
from playwright.sync_api import expect

from tests.processes import environment, run
from tests.toys import random_sequence
from tests.web.steps import download, in_thread, rows_of, submit, two_contigs

PREFIX = "/lab/tools/4mc/"


@pytest.fixture(scope="module")
def proxied(client):
    """The page's address under a prefix that the server knows nothing of."""
    proxy = FastAPI(openapi_url=None)

    @proxy.api_route(PREFIX + "{path:path}", methods=["GET", "POST"])
    async def forward(path: str, request: Request):
        headers = {"Content-Type": request.headers.get("Content-Type", "text/plain")}
        url = httpx.URL(f"/{path}", query=request.url.query.encode())
        reply = client.request(request.method, url, content=await request.body(), headers=headers)
        reply.headers.pop("Transfer-Encoding", None)
        return Response(reply.content, reply.status_code, reply.headers)

    with in_thread(proxy) as address:
        yield address + PREFIX


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def test_the_keyboard_alone_reaches_everything(page):
    keys = page.keyboard
    tab_to(page, "#text")
    keys.insert_text(f">a\n{random_sequence(3000)}")
    tab_to(page, "#model")
    keys.type("C.el")
    tab_to(page, "#stringency")
    keys.type("bal")
    tab_to(page, "#submit")
    keys.press("Enter")
    expect(page.locator("#results-title")).to_be_focused()
    expect(page.locator("#provenance")).to_contain_text("C.elegans")
    tab_to(page, "#tsv")
    with page.expect_download() as started:
        keys.press("Enter")
    assert "_balanced_" in started.value.suggested_filename
    tab_to(page, "#position")
    keys.type("3000\n")
    expect(page.locator("#sites tbody tr")).to_have_count(1)
    tab_to(page, "[data-sort=score]")
    keys.press("Space")
    expect(page.locator("#page")).to_contain_text("1 to 15 of")
    tab_to(page, "tbody button")
    keys.press("Enter")
    expect(page.locator("#logo")).to_be_visible()
    tab_to(page, "#next")
    keys.press("Enter")
    expect(page.locator("#page")).to_contain_text("16 to 30 of")
    keys.press("Shift+Tab")
    keys.press("Enter")
    expect(page.locator("#previous")).to_have_attribute("aria-disabled", "true")
    expect(page.locator("#previous")).to_be_focused()


def test_the_page_works_under_a_prefix(tab, proxied):
    addresses = []
    tab.on("request", lambda request: addresses.append(request.url))
    tab.goto(f"{proxied}?model=E.coli")
    submit(tab, two_contigs())
    before = rows_of(tab)
    tab.reload()
    tab.locator("#sites tbody button").first.click()
    expect(tab.locator("#logo")).to_be_visible()
    assert rows_of(tab) == before
    assert before[0][-1] in download(tab, "tsv").path().read_text()
    assert [each for each in addresses if not each.startswith(proxied)] == []


def test_each_request_of_the_api_page_gives_its_printed_reply(tab, proxied):
    tab.goto(proxied)
    tab.get_by_role("link", name="JSON API").click()
    expect(tab.locator(".request")).to_have_count(7)
    commands, replies = (tab.locator(kind).all_text_contents() for kind in (".request", ".reply"))
    for command, reply in zip(commands, replies, strict=True):
        assert proxied in command
        printed = run("sh", "-c", f"{command} --fail", env=environment(no_proxy="127.0.0.1")).stdout
        assert printed.startswith(reply.removesuffix("…"))
