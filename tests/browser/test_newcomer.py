import json
import re

import requests
from playwright.sync_api import expect

from tests.jobs import JobFiles, announcement, checked_in, run_of


def test_from_sign_up_through_a_token_and_a_check_in_to_a_quick_rank(page, site):
    page.goto("/")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_role("link", name="sign up").click()
    for field, value in {"username": "newcomer", "email": "new@example.org"}.items():
        page.locator(f"[name={field}]").fill(value)
    for field in page.locator("[type=password]").all():
        field.fill("a long password")
    page.get_by_role("button", name="Sign up").click()
    page.get_by_label("Name of a new token").fill("laptop")
    page.get_by_role("button", name="Create a token").click()
    token = re.search(r"hbs_\w+", page.get_by_text("export HPG_API_TOKEN").inner_text())[0]

    job, headers = run_of("scripted/quick"), {"Authorization": f"Bearer {token}"}
    response = requests.post(f"{site.url}/api/v1/check-ins", json=announcement(job, task_set="quick"), headers=headers)
    assert site.upload(token, checked_in(job, response.json()), "?draft=true").status_code == 201

    page.get_by_role("link", name="Your bench", exact=True).click()
    page.get_by_role("region", name="Jobs").get_by_role("link").first.click()
    expect(page.get_by_text("registered before it ran")).to_be_visible()
    page.get_by_role("button", name="Publish").click()
    expect(page.locator(".full-runs .lead")).to_contain_text("100% on these 20 tasks; the ")
    expect(page.locator(".placed")).to_contain_text("ranked on")
    page.locator(".placed").get_by_role("link", name="Shell Basics (example)").click()
    expect(page.locator("table.ranking tbody").first).to_contain_text("100.0% drawn")
    expect(page.locator("table.ranking tbody").first).to_contain_text("newcomer")


def test_dropping_both_files_tells_the_board(page):
    job = JobFiles.load("full-long-timeout")
    page.goto("/which-board/")
    page.evaluate(
        """files => {
            const dataTransfer = new DataTransfer();
            for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
            document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
        }""",
        [[name, json.dumps(job.files[name])] for name in ("config.json", "lock.json")],
    )
    expect(page.get_by_text("It will not be ranked")).to_be_visible()
    expect(page.get_by_role("link", name="Shell Basics (example)")).to_be_visible()
