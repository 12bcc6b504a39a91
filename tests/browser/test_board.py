"""A reader's place, focus, ticks and filters outlast a change of view."""

import pytest
from playwright.sync_api import expect

BOARD = "/boards/shell-basics/"


def filter_by_model(page, words):
    page.locator("#f-open").click()
    page.get_by_label("Model", exact=True).fill(words)


@pytest.mark.parametrize(("width", "height", "most"), [(1280, 800, 340), (390, 844, 480)])
def test_the_ranking_starts_high_and_compare_appears_by_the_ticks(page, width, height, most):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(BOARD)
    assert page.locator(".ranking tbody").first.bounding_box()["y"] <= most
    compare = page.get_by_role("button", name="Compare", exact=True)
    expect(compare).to_be_hidden()
    page.get_by_role("checkbox").first.check()
    expect(compare).to_be_in_viewport()


def test_a_panel_closes_as_a_menu_does(page):
    page.goto(BOARD)
    for close in (lambda: page.keyboard.press("Escape"), page.get_by_role("heading", level=1).click):
        filter_by_model(page, "tiny")
        close()
        expect(page.get_by_label("Model", exact=True)).to_be_hidden()


@pytest.mark.parametrize("width", [1200, 390])
def test_sorting_and_filtering_keep_the_place_the_focus_and_the_ticks(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(BOARD)
    large = page.get_by_role("checkbox", name="example/large")
    large.check()
    sort = page.get_by_role("link", name="Sort by steps").first
    sort.focus()
    place = page.evaluate("document.getElementById('view').scrollIntoView(), scrollY")
    page.keyboard.press("Enter")
    page.wait_for_url("**?sort=steps")
    expect(sort).to_be_focused()
    expect(large).to_be_checked()
    filter_by_model(page, "tiny")
    page.keyboard.press("Enter")
    expect(large).to_have_count(0)
    expect(page.locator("#f-open")).to_be_focused()
    assert page.evaluate("scrollY") == place > 0

    page.get_by_role("checkbox", name="example/tiny").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    names = page.locator(".contenders .name")
    expect(names).to_have_text(["example/tiny", "example/large"])
    cells = page.get_by_role("region", name="Figures side by side").locator("td")
    assert cells.evaluate_all("cells => cells.every(cell => cell.getBoundingClientRect().right <= innerWidth)")
    page.go_back()
    page.get_by_role("button", name="Untick all").click()
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)


def test_a_filter_and_a_tab_keep_each_other(page):
    page.goto(BOARD)
    filter_by_model(page, "large")
    page.get_by_role("link", name="Tasks", exact=True).click()
    expect(page.locator("th.entry")).to_have_count(1)
    page.get_by_label("Task name").fill("bytes")
    page.keyboard.press("Enter")
    expect(page.locator(".heat tbody tr")).to_have_count(1)
    filter_by_model(page, "tiny")
    page.keyboard.press("Enter")
    expect(page.locator("th.entry")).to_contain_text(["tiny"])
    expect(page.locator(".heat tbody tr")).to_have_count(1)
    page.get_by_role("link", name="count-bytes").click()
    expect(page.get_by_role("region", name="Who solves it").locator(".name")).to_have_text(["example/tiny"])
    page.get_by_role("link", name="Show all").click()
    expect(page.get_by_role("region", name="Who solves it")).to_contain_text("example/large")
    assert page.url.endswith("/task/?name=count-bytes")
