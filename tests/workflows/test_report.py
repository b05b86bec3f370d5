"""The report, as a browser shows it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import fourmc
from fourmc import workflows
from fourmc.search.race import Race
from tests.toys import train_quickly


def interrupt(*given):
    raise KeyboardInterrupt


def test_the_report_opens_with_the_champion_and_names_every_model_apart(store, monkeypatch):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    train_quickly()
    workflows.promote("simulated")
    for model in ("simulated", "E.coli"):
        workflows.evaluate(model, "toy")
    searches = [workflows.search("toy", arch="knn", trials=2, prune=False, study=name) for name in ("one", "two")]
    monkeypatch.setattr(Race, "run", interrupt)
    with pytest.raises(KeyboardInterrupt):
        workflows.search("toy", study="one", trials=4)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1100, "height": 800})
        page.goto(workflows.report().resolve().as_uri())

        def rows(chapter):
            table = page.locator(f"#{chapter} ~ .scroll").first
            return [row.locator("th, td").all_inner_texts() for row in table.locator("tr").all()]

        card = fourmc.load("simulated").card
        opening = page.locator("#champions ~ p").first.inner_text()
        assert opening.startswith("The champion of simulated is models:/fourmc-simulated/1.")
        assert f"its AUC is {card.metrics['test'].describe('auc')}" in opening
        assert page.get_by_role("row", name="cut-off 0.5000 0.5000").count() == 1

        header, *evaluations = rows("evaluations")
        assert "AUC" in header
        assert {row[0].split()[0] for row in evaluations} == {"models:/fourmc-simulated/1", "shipped:E.coli", "motifs"}
        assert page.evaluate("[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)")

        assert page.get_by_role("heading", name="search one, on toy").count() == 1
        assert rows("searches")[1][:2] == [str(searches[0].best.number), f"{searches[0].best.score:.4g}"]
        names = [row[0] for row in rows("leaderboards")[1:]]
        assert len(set(names)) == len(names) == 5
        assert page.get_by_role("columnheader", name="windows").filter(has_text="/s").count() == 0
