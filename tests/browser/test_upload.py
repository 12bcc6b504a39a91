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
    expect(page.locator("#jobs li")).to_contain_text(
        ["(no-job)", *(f"Saved as a draft: would be {each}" for each in drafts)]
    )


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


def test_a_second_drop_adds_to_the_first_and_each_row_gives_its_jobs_real_state(maintainer_page, site, tmp_path):
    page, token, jobs = maintainer_page, site.token("maintainer"), [run_of(f"scripted/{name}") for name in "abcd"]
    site.upload(token, jobs[0], "?draft=true"), site.upload(token, jobs[1])
    site.send("PATCH", f"/api/v1/jobs/{jobs[1].summary['id']}", token, {"state": "withdrawn"})
    folders = [written(job, f"job-{number}", tmp_path) for number, job in enumerate(jobs)]
    page.goto("/upload/")
    for folder in (*folders, folders[3]):
        drop(page, folder)
    page.get_by_role("button", name="Remove job-2").click()
    page.get_by_role("button", name="Upload").click()
    states = ["Already here as a draft: would be ranked", "Already here, but withdrawn: would be", "Uploaded: ranked"]
    expect(page.locator("#jobs li")).to_contain_text(states)
    expect(page.locator("#jobs li")).to_have_count(3)


def test_a_refusal_is_in_view_on_a_phone(maintainer_page):
    page = maintainer_page
    page.set_viewport_size({"width": 360, "height": 500})
    page.goto("/upload/")
    page.locator("[type=file]").set_input_files(recorded("not-a-job"))
    page.evaluate("document.querySelector('#upload [type=submit]').scrollIntoView()")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    page.locator("[type=file]").set_input_files([recorded("cut-short"), recorded("no-trials")])
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("3 of 3")
    expect(page.locator("#jobs li").first).to_be_in_viewport(ratio=0.9)


def test_the_page_asks_before_it_uploads_as_another_account(maintainer_page, site, tmp_path):
    page, job = maintainer_page, run_of("scripted/whose")
    page.goto("/upload/")
    drop(page, job.write(tmp_path))
    password = site.manage("account", "second", "--email", "second@example.org").split()[-1]
    page.context.clear_cookies()
    with page.context.new_page() as tab:
        tab.goto("/accounts/login/")
        tab.locator("[name=login]").fill("second")
        tab.locator("[name=password]").fill(password)
        tab.get_by_role("button", name="Sign in").click()
        tab.wait_for_url("**/bench/")
    page.get_by_role("button", name="Upload", exact=True).dblclick()
    expect(page.get_by_role("alert")).to_contain_text("as maintainer, but have since signed in as second")
    assert site.get(f"/api/v1/jobs/{job.summary['id']}").status_code == 404
    page.get_by_role("button", name="Upload as second").click()
    expect(page.get_by_text("Uploaded by second")).to_be_visible()


def test_choosing_a_team_ticks_its_default_which_can_be_unticked(maintainer_page, site, tmp_path):
    page = maintainer_page
    site.manage("team", "lab", "--add", "maintainer")
    page.goto("/teams/lab/bench/")
    page.get_by_role("button", name="Make that drafts").click()
    expect(page.get_by_role("button", name="Make that public")).to_be_visible()
    for name, outcome in (("kept", "Nobody outside lab"), ("shown", "rank 1 of")):
        page.goto("/upload/")
        drop(page, written(run_of(f"scripted/{name}"), name, tmp_path))
        page.locator("[name=team]").select_option("lab")
        expect(page.get_by_label("private draft")).to_be_checked()
        page.get_by_label("private draft").set_checked(name == "kept")
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_text(outcome)).to_be_visible()
