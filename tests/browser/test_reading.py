from playwright.sync_api import expect

from tests.odd_jobs import calls, one_trial, says


def tab_to(page, target):
    element = target.element_handle()
    for _ in range(150):
        page.keyboard.press("Tab")
        if element.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError("The keyboard does not reach it.")


def press(page, target, key="Enter"):
    expect(target).to_be_visible()
    tab_to(page, target)
    page.keyboard.press(key)


def read_down_to_a_trajectory(page):
    page.goto("/")
    press(page, page.get_by_role("link", name="Shell Basics (example)").first)
    press(page, page.locator("#f-open"))
    tab_to(page, page.locator("[name=model]"))
    page.keyboard.type("example/t")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Ranking").locator("tbody")).to_have_count(1)
    press(page, page.get_by_role("link", name="Show all"))
    for model in ("example/large", "example/tiny"):
        expect(page.get_by_role("region", name="Ranking").locator("tbody")).to_have_count(5)
        press(page, page.get_by_role("checkbox", name=model), "Space")
    press(page, page.get_by_role("button", name="Compare", exact=True))
    expect(page.get_by_text("A is ahead").first).to_be_visible()
    row = page.get_by_role("region", name="Tasks that differ").locator("tbody tr").first
    task = row.locator("th").inner_text().split()[0]
    press(page, row.locator(".chip.pass").first)
    expect(page.get_by_role("heading", level=1)).to_have_text(task)
    expect(page.locator(".step.from-agent .is-command").first).to_be_visible()


def test_a_reader_goes_from_the_home_page_to_a_trajectory_by_keyboard(page):
    read_down_to_a_trajectory(page)


def test_the_same_way_is_open_without_javascript(browser, site):
    with browser.new_context(base_url=site.url, java_script_enabled=False) as context:
        read_down_to_a_trajectory(context.new_page())


def test_sorting_swaps_the_view_and_keeps_a_url_to_share(page):
    page.goto("/boards/shell-basics/")
    page.evaluate("window.stayed = true")
    page.get_by_role("region", name="Ranking").get_by_role("link", name="Sort by cost").click()
    page.wait_for_url("**?sort=cost_per_trial")
    expect(page.locator("table.ranking tbody").first).to_contain_text("example/tiny")
    assert page.evaluate("window.stayed")
    page.go_back()
    expect(page.locator("table.ranking tbody").first).to_contain_text("example/large")


def test_a_hit_is_in_view_and_reading_on_keeps_the_keyboards_place(page, site):
    steps = [*says(*["hay"] * 5), calls("bash", {"command": "ls"}, "line\n" * 3000 + "needle"), *says(*["hay"] * 90)]
    entry = site.upload(site.key, one_trial({"agent/trajectory.json": {"steps": steps}})).json()["entries"][0]
    page.goto(entry["url"])
    page.get_by_role("searchbox").fill("NEEDLE")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Step 6, output").click()
    expect(page.locator("#hit")).to_be_in_viewport()
    page.get_by_role("link", name="Read on from step 36").press("Enter")
    expect(page.locator("#step-36")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="step 36", exact=True)).to_be_focused()
    page.get_by_role("link", name="To the end").click()
    expect(page.locator("#step-96")).to_be_in_viewport()
