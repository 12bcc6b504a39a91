"""A double click, Back, an ended sign-in and a lost connection, in a real browser."""

from playwright.sync_api import expect

from tests.browser.conftest import drop
from tests.jobs import run_of

EDIT = "/datasets/shell-basics/checklist/edit/"


def sign_in(page, site):
    page.locator("[name=login]").fill("maintainer")
    page.locator("[name=password]").fill(site.password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("link", name="Your bench")).to_be_visible()


def test_a_double_click_and_a_reload_make_one_token(maintainer_page):
    page = maintainer_page
    page.goto("/bench/")
    page.get_by_label("Name of a new token").fill("laptop")
    page.locator("form[action='/bench/tokens/'] button").dblclick()
    expect(page.get_by_text("hbs_").first).to_be_visible()
    page.reload()
    expect(page.get_by_text("is shown only once")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="laptop")).to_have_count(1)


def test_back_to_the_review_editor_overwrites_nothing(maintainer_page):
    page, reason = maintainer_page, maintainer_page.locator("[name='T.1-reason']")
    page.goto(EDIT)
    for text in ("First.", "Second."):
        reason.fill(text)
        with page.expect_navigation():
            page.get_by_role("button", name="Save as draft").click()
    page.go_back()
    with page.expect_navigation():
        page.get_by_role("button", name="Save as draft").click()
    page.goto(EDIT)
    expect(reason).to_have_value("Second.")


def test_the_editor_says_that_the_sign_in_has_ended_and_loses_nothing(maintainer_page, site):
    page = maintainer_page
    page.goto(EDIT)
    page.context.clear_cookies(name="sessionid")
    page.locator("[name='T.2-reason']").fill("Typed while signed out.")
    page.locator("[name='T.2-answer']").select_option("no")
    expect(page.locator("#trouble")).to_contain_text("Your sign-in has ended")
    page.get_by_role("button", name="Save as draft").click()
    sign_in(page, site)
    page.get_by_role("button", name="Save the review").click()
    expect(page.locator("[name='T.2-reason']")).to_have_value("Typed while signed out.")


def test_an_upload_outlives_a_lost_connection_and_a_sign_in(maintainer_page, site, tmp_path):
    page, upload = maintainer_page, maintainer_page.get_by_role("button", name="Upload")
    page.goto("/upload/")
    drop(page, run_of("x/patient").write(tmp_path / "job"))
    page.route("**/api/v1/uploads", lambda route: route.abort(), times=1)
    upload.click()
    expect(page.locator("#refusal")).to_contain_text("The connection was lost")
    page.context.clear_cookies()
    upload.click()
    with page.context.expect_page() as tab:
        page.get_by_role("link", name="Sign in in a new tab").click()
    sign_in(tab.value, site)
    tab.value.close()
    upload.click()
    expect(page.get_by_role("heading", name="x/patient")).to_be_visible()


def test_a_filter_says_when_the_connection_is_lost(page):
    page.goto("/boards/")
    page.route("**/boards/?*", lambda route: route.abort(), times=1)
    page.get_by_role("searchbox").fill("shell")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    page.get_by_role("searchbox").fill("shell basics")
    expect(page.locator("#trouble")).to_be_hidden()
