import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.audits import cheat
from tests.jobs import TASKS, run_of
from tests.odd_jobs import WORK, one_trial, report, says
from tests.pools import part
from tests.programs import wait_for

# Axe.run would load axe again each time, and send back every rule that passed too.
VIOLATIONS = """() => {
    document.getAnimations().forEach(transition => transition.finish());
    return axe.run({resultTypes: ['violations'], preload: false}).then(results => results.violations);
}"""
BOARD = "/boards/shell-basics/"
PAGES = [
    *("/", "/boards/", "/datasets/", "/datasets/shell-basics/", "/datasets/swebench-verified/checklist/"),
    *(BOARD + view for view in ("", "trade-offs/", "tasks/", "task/?name=count-bytes", "breakdown/")),
    *("/boards/terminal-bench-2/", "/compare/?entry=4&entry=6", "/compare/?entry=1&entry=4", "/agent/?name=scripted"),
    *("/entries/4/reproduce/", "/docs/", "/docs/reading/", "/api/", "/moderation/", "/report/?entry=4", "/nowhere/"),
    *("/which-board/", "/boards/shell-basics--quick/", "/accounts/signup/", "/accounts/password/reset/"),
    *("/agents/", "/model/?name=example/large", "/compare/", "/datasets/terminal-bench-2/checklist/"),
    *("/boards/shell-basics--first-5/", "/datasets/terminal-bench-2/", "/privacy/"),
    *("/compare/?entry=4&entry=5&entry=6", f"{BOARD}?model=large"),
]
SIGNED_IN = [
    "/upload/",
    "/moderation/queue/",
    "/moderation/flagged/",
    "/moderation/decide/?entry=4",
    "/datasets/shell-basics/checklist/edit/",
    *(f"/datasets/shell-basics/curate/{page}" for page in ("", "subsets/", "subset/", "metadata/", "rules/")),
    "/datasets/shell-basics/history/",
    "/bench/",
    "/bench/delete/",
    "/accounts/email/",
    "/accounts/password/change/",
    "/moderation/",
    "/admin/",
    "/admin/catalog/dataset/",
    "/admin/catalog/catalogrun/add/",
    "/admin/boards/board/",
    "/admin/hbench_site/page/1/change/",
    "/datasets/shell-basics/draw/",
]


@pytest.fixture(scope="module")
def uploaded(site):
    """Pages whose addresses depend on an upload."""
    response = [site.upload(site.key, run_of("x/again")).json() for _ in range(2)][-1]
    entry = response["entries"][0]
    trial = site.get(f"/api/v1/entries/{entry['id']}/trials").json()["results"][0]
    files = {
        "steps/a/verifier/ctrf.json": report(*"abcdefg"),
        "steps/a/verifier/test-stdout.txt": b"long " * 9000,
        "steps/a/agent/trajectory.json": {"steps": says("Go."), "subagent_trajectories": [{"steps": says("Done.")}]},
    }
    failed = site.upload(site.key, one_trial(files, step_results=[{"step_name": "a"}])).json()["entries"][0]
    lookalike = site.get("/api/v1/boards?q=shell unreviewed").json()["results"][0]
    pooled = [site.upload(site.key, part(day, TASKS[: 24 // day]), "?pool=a").json() for day in (1, 2)][-1]
    flagged = site.outcome(site.key, site.upload(site.key, cheat(model="x/cheat"))).json()["entries"][0]
    trials = f"/api/v1/entries/{flagged['id']}/trials"
    wait_for(lambda: site.get(trials).json()["results"][0]["signals"])
    failing = [
        site.upload(site.key, part(day, fails=TASKS[:day], errors={TASKS[9]: "A"}, model="x/b")) for day in (1, 5)
    ]
    later = failing[-1].json()["entries"][0]
    calls = site.upload(site.key, one_trial({"agent/trajectory.json": {"steps": WORK * 5}})).json()["entries"][0]
    hit = site.get(f"/api/v1/entries/{calls['id']}/search?q=parse").json()["results"][0]["url"]
    pair = re.search(r"/compare/trials/[^\"]+", site.get(later["url"]).text)[0].replace("&amp;", "&")
    return [
        *(later["url"] + view for view in ("?passed=false", "history/?failure=A", "search/?q=answer&history=true")),
        *(hit, pair),
        flagged["url"] + "signals/",
        site.get(trials).json()["results"][0]["url"],
        pooled["job"]["url"],
        pooled["pooled"][0]["url"],
        response["job"]["url"],
        response["job"]["url"] + "files/",
        entry["url"],
        trial["url"],
        site.get(f"/api/v1/entries/{failed['id']}/trials").json()["results"][0]["url"],
        failed["board"]["url"] + "task/?name=busiest-host",
        lookalike["url"],
        lookalike["url"] + "likeness/",
    ]


def faults(page, paths, opened=None):
    found = []
    for path in paths:
        page.goto(path)
        page.evaluate(
            "document.querySelectorAll('.outline, .failures *, .history *, .fold').forEach(it => it.open = true)"
        )
        if opened:
            page.get_by_text(opened, exact=True).first.click()
        page.evaluate(Axe().axe_script)
        for theme, width in (("light", 1200), ("dark", 390)):
            page.emulate_media(color_scheme=theme)
            page.set_viewport_size({"width": width, "height": 900})
            violations = page.evaluate(VIOLATIONS)
            serious = [each for each in violations if each["impact"] in ("serious", "critical")]
            found += [(path, theme, each["id"], each["nodes"][0]["html"]) for each in serious]
            if page.evaluate("document.documentElement.scrollWidth") > width:
                found.append((path, theme, "wider than the screen"))
    return found


def test_axe_finds_nothing_serious_on_public_pages(page, uploaded):
    assert faults(page, [*PAGES, *uploaded, "/accounts/login/"]) == []


@pytest.mark.parametrize("opened", ["About", "Filter", "Share", "Evidence"])
def test_axe_finds_nothing_serious_in_what_a_board_folds_away(page, opened):
    assert faults(page, [BOARD], opened) == []


def test_axe_finds_nothing_serious_when_signed_in(maintainer_page, site):
    draft = site.upload(site.token("maintainer"), run_of("x/mine").keep_tasks(TASKS[3:9]), "?draft=true").json()
    job, remaining = draft["job"]["url"], draft["entries"][0]["url"] + "remaining/"
    site.manage("team", "lab", "--add", "maintainer")
    page = maintainer_page
    page.goto(job)
    page.get_by_role("button", name="Share by a secret link").click()
    page.get_by_text("Your secret link").wait_for()
    teams = [f"/teams/lab/{view}" for view in ("", "bench/", "members/", "verify/")]
    teams += ["/teams/", "/users/example/", f"/bench/move/?job={draft['job']['id']}"]
    page.goto("/moderation/decide/?board=shell-basics")
    page.locator("[name=action][value=warn]").check()
    page.locator("[name=reason]").fill("An example.")
    page.locator("main form button").last.click()
    page.wait_for_url(re.compile(r"/moderation/\d+/"))
    decision = page.url
    page.goto("/datasets/shell-basics/draw/")
    page.locator("[name=agent]").fill("scripted")
    page.keyboard.press("Enter")
    page.wait_for_url("**/draws/**")
    assert faults(page, [*SIGNED_IN, *teams, job, f"{job}edit/", f"{job}delete/", remaining, decision, page.url]) == []
