from playwright.sync_api import expect

from tests.jobs import JobFiles
from tests.registries.publishing import docker_registry, example_tasks


def test_a_maintainer_imports_reviews_and_features_a_dataset_and_an_upload_moves(site, maintainer_page, tmp_path):
    page = maintainer_page
    with docker_registry(tmp_path) as registry:
        registry.push_dataset("contest", "2.0", example_tasks(tmp_path) / "contest-2.0")
        job = JobFiles.load("contest-v2").set_model("scripted/early-bird")
        job.config["datasets"] = [{"name": "contest", "version": "2.0", "registry": registry.address}]
        old_board = site.upload(site.key, job).json()["entries"][0]["board"]["url"]

        page.goto(old_board)
        expect(page.get_by_role("heading", level=1)).to_contain_text("unreviewed dataset")
        page.get_by_role("link", name="Review this dataset").click()
        expect(page.get_by_label("Source")).to_have_value(registry.address)
        page.get_by_label("Title").fill("Shell Contest")
        page.get_by_role("button", name="Import").click()
        expect(page.get_by_role("status")).to_contain_text("1 stored entry moved")

    page.get_by_role("link", name="Review it with the checklist").click()
    page.get_by_label("O.d Unit or end-to-end testing").check()
    item = page.get_by_role("group", name="O.d.1 ")
    item.get_by_label("Reason").fill("Every test was read.")
    item.get_by_label("Source").fill("tests/test.sh")
    item.get_by_label("Answer").select_option("yes")
    expect(page.locator("#scores")).to_contain_text("1 of 2 assessed")
    page.get_by_role("button", name="Confirm and publish").click()
    expect(page.get_by_text("Every test was read.")).to_be_visible()
    page.get_by_role("button", name="Feature on the home page").click()
    expect(page.get_by_text("Shell Contest is featured.")).to_be_visible()

    page.goto("/")
    expect(page.locator(".card", has_text="Shell Contest")).to_contain_text("scripted/early-bird")
    page.goto(old_board)
    expect(page).to_have_url(f"{site.url}/boards/contest/")
