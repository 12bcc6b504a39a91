from playwright.sync_api import expect

from tests.jobs import JobFiles, recorded


def test_a_user_signs_in_uploads_a_job_and_finds_it_ranked(maintainer_page):
    page = maintainer_page
    job = JobFiles.load().renew().set_model("scripted/perfect").set_rewards(lambda task: 1)
    page.get_by_role("link", name="Upload", exact=True).click()
    page.locator("[type=file]").set_input_files({"name": "j.tar.gz", "mimeType": "text/plain", "buffer": job.tar()})
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("rank 1 of")).to_be_visible()
    page.locator(".placed").get_by_role("link", name="Shell Basics (example)").click()
    leader = page.locator("table.ranking tbody").first
    expect(leader).to_contain_text("scripted/perfect")
    expect(leader).to_contain_text("100.0%")


def test_a_dropped_archive_that_is_refused_says_why(maintainer_page):
    page = maintainer_page
    page.goto("/upload/")
    page.evaluate(
        """bytes => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "job.tar.gz"));
            document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
        }""",
        list(recorded("not-a-job").read_bytes()),
    )
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("(no-job)")


def test_the_password_and_the_example_come_on_the_first_run_only(site):
    jobs = site.get("/api/v1/boards/shell-basics").json()["n_entries"]
    site.stop()
    site.start("--demo")
    assert site.log.count("with the password") == 1
    assert site.get("/api/v1/boards/shell-basics").json()["n_entries"] == jobs
