"""The report, as a browser shows it."""

import itertools
import shutil

import pytest
from playwright.sync_api import sync_playwright

import fourmc
from fourmc import workflows
from fourmc.reporting import curves, models
from fourmc.search.race import Race
from tests.toys import planted_dataset, train_quickly


def interrupt(*given):
    raise KeyboardInterrupt


@pytest.fixture
def opened_report():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1100, "height": 800})

        def open_report():
            page.goto(workflows.report().resolve().as_uri())
            return page

        yield open_report


def rows(page, chapter):
    """Of the chapter's first table."""
    table = page.locator(f"#{chapter} ~ .scroll").first
    header, *lines = (row.locator("th, td").all_inner_texts() for row in table.locator("tr").all())
    return [dict(zip(header, line, strict=True)) for line in lines]


def test_it_opens_with_the_champion_how_good_it_is_and_why_it_holds_its_place(store, opened_report):
    train_quickly()
    workflows.promote("simulated")
    train_quickly("nac")
    defence = workflows.promote("simulated")
    page, card = opened_report(), fourmc.load("simulated").card

    opening, worth, why, *_ = page.locator("#champions ~ p").all_inner_texts()
    assert opening.startswith("The champion of simulated is models:/fourmc-simulated/1.")
    assert f"its AUC is {card.metrics['test'].describe('auc')}" in opening
    assert f"medium, with a cut-off of {card.stringencies['medium'].score:.4f}" in worth
    assert page.get_by_role("row", name="cut-off 0.5000 0.5000").count() == 1
    assert (why, "is measurably worse" in why) == (defence.reason, True)

    (compared,), (first, second) = rows(page, "champions"), rows(page, "leaderboards")
    assert compared["figures"] == f"{second['score']} against {first['score']}"
    assert (compared["challenger"].split()[1], compared["against"].split()[1]) == (second["model"], first["model"])


def test_every_evaluation_is_kept_under_a_name_of_its_own(store, opened_report):
    store.library.add(planted_dataset(species="E.coli"), replace=True)
    workflows.promote("E.coli", model=train_quickly().model)
    workflows.evaluate("E.coli", "toy")
    workflows.evaluate("shipped:E.coli", "toy")
    workflows.evaluate("shipped:E.coli", "toy", whole=True)
    page = opened_report()
    assert [row["model"] for row in rows(page, "evaluations") if row["AUC"] and "motifs" not in row["model"]] == [
        "models:/fourmc-E.coli/1 (logistic-regression) on toy",
        "shipped:E.coli (lookup) on all of toy",
        "shipped:E.coli (lookup) on toy",
    ]
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)")


def test_an_interrupted_search_stays_and_its_trials_are_named_apart(store, monkeypatch, opened_report):
    first, _ = (workflows.search("toy", arch="knn", trials=2, prune=False, study=name) for name in ("one", "two"))
    monkeypatch.setattr(Race, "run", interrupt)
    with pytest.raises(KeyboardInterrupt):
        workflows.search("toy", study="one", trials=4)
    page = opened_report()
    assert page.get_by_role("heading", name="search one, on toy").count() == 1
    best = rows(page, "searches")[0]
    assert (best["trial"], best["score"]) == (str(first.best.number), f"{first.best.score:.4g}")
    assert len({row["run"] for row in rows(page, "leaderboards")}) == 4


@pytest.mark.usefixtures("mirror")
def test_a_dataset_has_one_leaderboard_with_the_shipped_model(store, opened_report):
    shipped = fourmc.load("shipped:E.coli").card
    for pool in ((), ("lin2017/G.pickeringii",)):
        train_quickly(dataset=shipped.dataset, pool=pool, test=False)
    page = opened_report()
    board = rows(page, "leaderboards")
    assert page.get_by_role("heading", name=f"{shipped.dataset}, ").count() == 1
    assert sorted("pooled with" in row["run"] for row in board[:-1]) == [False, True]
    assert board[-1]["run"] == "the shipped model"
    assert board[-1]["validation AUC"] == shipped.metrics["validation"].describe("auc")


def test_a_false_positive_rate_says_what_it_is_of_and_no_column_is_empty(store, opened_report):
    workflows.search("toy", arch="sgd", trials=1, folds=0)
    workflows.promote("simulated")
    page = opened_report()
    assert page.get_by_text("The false-positive rate is that on simulated DNA").count() == 1
    for table in page.locator("table").all():
        _, *lines = (row.locator("th, td").all_inner_texts() for row in table.locator("tr").all())
        assert all(map(any, zip(*lines, strict=True))), table.inner_text()


@pytest.mark.parametrize("rates", [(20_000, 60_000), (900, 40_000_000)])
def test_no_ticks_collide_in_the_speed_plot(rates):
    metrics = fourmc.load("shipped:E.coli").card.metrics
    entries = [models.Entry("run", "model", f"arch {rate}", 0.9, metrics, rate) for rate in rates]
    *_, plot = models.leaderboard("toy", entries, "auc", None)
    plot.png()
    (axes,) = plot.drawing.axes
    boxes = [label.get_window_extent() for label in axes.get_xticklabels(which="both") if label.get_text()]
    assert len(boxes) >= 2
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))


def test_the_legend_lies_outside_the_reliability_plot():
    curve = {"mean_score": [0.1, 0.9], "share_positive": [0.1, 0.9], "windows": [50, 50]}
    plot = curves.reliability(
        {f"models:/fourmc-E.coli/{number} (convnet) on li2020/E.coli": curve for number in range(6)}
    )
    plot.png()
    (axes,), (legend,) = plot.drawing.axes, plot.drawing.legends
    assert not legend.get_window_extent().overlaps(axes.get_window_extent())
