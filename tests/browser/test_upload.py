from playwright.sync_api import expect

from tests.browser.conftest import drop
from tests.jobs import JobFiles, recorded, run_of


def test_a_user_signs_in_uploads_a_job_and_finds_it_ranked(maintainer_page):
    page = maintainer_page
    job = JobFiles.load().renew().set_model("scripted/perfect").set_rewards(lambda task: 1)
    page.get_by_role("link", name="Upload", exact=True).click()
    page.wait_for_url("**/upload/")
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


def written(job, name, folder):
    job.name = name
    return job.write(folder)


def test_a_dropped_folder_arrives_with_every_file(maintainer_page, site, tmp_path):
    page, job = maintainer_page, run_of("scripted/folder")
    job.files[f"{job.trials[0]}/artifacts/{'日志' * 30}/empty"] = b""
    page.goto("/upload/")
    drop(page, written(job, "my job", tmp_path))
    expect(page.get_by_text(f"A folder of {len(job.files)} files")).to_be_visible()
    page.get_by_role("button", name="Upload").dblclick()
    expect(page.get_by_text("rank 1 of")).to_be_visible()
    assert site.upload(site.token("maintainer"), job).json()["duplicate"]


def test_each_of_several_dropped_jobs_is_uploaded_and_a_refusal_stops_none(maintainer_page, tmp_path):
    page = maintainer_page
    written(run_of("scripted/one"), "one", tmp_path / "jobs")
    written(run_of("scripted/two").without_locks().without("config.json", "result.json"), "two", tmp_path / "jobs")
    page.goto("/upload/")
    drop(page, recorded("not-a-job"), tmp_path / "jobs", recorded("hub-2-1"))
    page.get_by_label("private draft").check()
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("1 of 4 jobs could not be uploaded")
    drafts = ["ranked on Terminal-Bench 2.1", "ranked on Shell Basics", "unranked on Shell Basics"]
    expect(page.locator("#jobs li")).to_contain_text(["(no-job)", *(f"Saved as a draft: {each}" for each in drafts)])


def test_which_board_takes_a_folder_or_an_archive_and_upload_hands_it_two_json_files(maintainer_page, tmp_path):
    page = maintainer_page
    resumed, mirror = (written(JobFiles.load(name), name, tmp_path) for name in ("hbench-resumed", "full-mirror"))
    for address, paths in [
        ("/which-board/", [resumed]),
        ("/which-board/", [recorded("no-locks")]),
        ("/upload/", [mirror / "config.json", mirror / "lock.json"]),
    ]:
        page.goto(address)
        drop(page, *paths)
        expect(page.locator(".forecast")).to_contain_text("full, 24 tasks")
