"""The ways into a pool, and what shows a pooled entry."""

import csv
import io
import json
import re
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from boards.models import Entry, Job
from tests.conftest import body
from tests.jobs import TASKS
from tests.pools import FIRST_HALF, SECOND_HALF, figures, part, pooled, row_of, unreviewed


def offered(account, job):
    """What the job's page would post, or None."""
    card = re.search(
        r'aria-label="Pool these jobs".*?</section>', body(account.browser.get(job.get_absolute_url())), re.S
    )
    return card and {name: re.findall(f'name="{name}" value="(.*?)"', card[0]) for name in ("pool", "job")}


def test_the_answer_to_an_upload(owner, visitor):
    first, last = part(1), part(2, TASKS[:3])
    pooled(owner, first)
    answer = owner.upload(last, "?pool=+week+").json()
    (own,), (entry,) = answer["entries"], answer["pooled"]
    assert own.keys() < entry.keys() and (own["standing"], entry["standing"]) == ("pooled", "ranked")
    assert [job["name"] for job in entry["jobs"]] == ["day-1", "day-2"]
    assert (entry["n_jobs"], entry["n_set_aside"], entry["pool"], answer["job"]["pool"]) == (2, 3, "week", "week")
    assert visitor.get(f"/api/v1/jobs/{first.summary['id']}").json()["pooled"] == [entry]
    counted, aside = (visitor.get(f"/api/v1/entries/{entry['id']}/trials{q}").json() for q in ("", "?set_aside=true"))
    assert [(each["task"], each["job"]) for each in counted["results"]] == [(t, first.summary["id"]) for t in TASKS]
    assert [(each["task"], each["job"]) for each in aside["results"]] == [(t, last.summary["id"]) for t in TASKS[:3]]
    assert "set aside" in body(visitor.get(aside["results"][0]["url"]))


@pytest.mark.parametrize("query", ["pool=" + "x" * 81, "pool=a%07b", "pool=a%E2%80%AEb", "pool=a&pool=b"])
def test_a_bad_name_is_refused(owner, query):
    response = owner.upload(part(1), f"?{query}")
    assert (response.status_code, response.json()["code"], Job.objects.count()) == (400, "invalid", 0)


@pytest.mark.parametrize("name", [["a"], "x" * 81, "\ud800", True])
def test_a_patch_with_a_bad_name_changes_nothing(owner, name):
    job = owner.entry(part(1)).job
    assert owner.change(job, pool=name, state="withdrawn").status_code == 400
    assert Job.objects.values_list("pool", "state").get() == ("", "public")


def test_a_full_pool_refuses_more(owner, settings):
    settings.JOB_LIMITS = replace(settings.JOB_LIMITS, trials=30)
    entry, extra = pooled(owner, part(1)), part(2, FIRST_HALF)
    assert owner.upload(extra, "?pool=week").json()["code"] == "too-large"
    assert owner.change(owner.entry(extra).job, pool="week").status_code == 413
    assert figures(entry)[0] == 1


def test_ingest(manage, tmp_path):
    folders = [part(day, tasks).write(tmp_path / str(day)) for day, tasks in ((1, FIRST_HALF), (2, SECOND_HALF))]
    assert "pooled from 2 jobs: 100.0%, ranked on Shell Basics (example) (full)" in manage(
        "ingest", "--pool=a", *folders
    )
    assert json.loads(manage("ingest", "--json", folders[0]))["pooled"][0]["pool"] == "a"
    with pytest.raises(CommandError, match="at most 80"):
        manage("ingest", "--pool", "x" * 81, folders[0])


def test_ticking_jobs_on_the_bench(owner, other):
    ids = [owner.entry(part(day, tasks)).job.public_id for day, tasks in ((1, FIRST_HALF), (2, SECOND_HALF))]

    def said(account, **form):
        return str(*account.browser.post("/pool/", form, follow=True).context["messages"])

    assert said(owner, pool="a") == "Tick the jobs first."
    assert said(owner, pool=" ", job=ids) == "Give the pool a name."
    assert "no longer yours" in said(other, pool="a", job=ids) and not Job.objects.exclude(pool="")
    assert said(owner, pool="a", job=ids) == "2 jobs are now in the pool a."
    assert Entry.objects.get(pool="a").board.slug == "shell-basics"
    assert said(owner, leave="", pool="a", job=ids) == "2 jobs are now in no pool."
    assert list(Entry.objects.values_list("rank", flat=True)) == [1, 1]


def test_the_bench_says_when_taking_a_job_out_has_unranked_its_pool(owner):
    pooled(owner, part(1), second := part(2), part(3))
    page = body(owner.browser.post("/pool/", {"leave": "", "job": second.summary["id"]}, follow=True))
    assert "That unranks scripted · example/a · skill=0.6, trouble=0 in the pool week" in page


def test_the_offer_comes_when_selections_add_up_and_goes_when_it_is_taken(owner, other):
    first = owner.entry(part(1, FIRST_HALF)).job
    owner.upload(part(2, SECOND_HALF, model="example/b"))
    other.upload(part(2, SECOND_HALF))
    assert not offered(owner, first)
    second = owner.entry(part(2, SECOND_HALF)).job
    form = offered(owner, first)
    assert form["job"] == [first.public_id, second.public_id] and not offered(other, first)
    assert owner.browser.post("/pool/", form).url == Entry.objects.get(pool=form["pool"][0]).get_absolute_url()
    assert not offered(owner, first) and not offered(owner, owner.entry(part(3, FIRST_HALF)).job)


def test_the_offer_completes_a_pool_that_has_the_other_parts(owner):
    pooled(owner, first := part(1, FIRST_HALF))
    assert (
        offered(owner, owner.entry(part(2, SECOND_HALF)).job)["pool"]
        == offered(owner, row_of(first))["pool"]
        == ["week"]
    )


def test_an_unreviewed_dataset_is_offered_once_its_full_board_exists(owner, other):
    owner.upload(unreviewed(part(1, FIRST_HALF)))
    job, whole = owner.entry(unreviewed(part(2, SECOND_HALF))).job, unreviewed(part(3))
    assert not offered(owner, job)
    del whole.config["datasets"][0]["task_names"]
    other.upload(whole)
    assert len(offered(owner, job)["job"]) == 2


def test_its_page_shows_where_each_trial_came_from(owner, visitor):
    entry = pooled(owner, part(1, fails=TASKS[:1]), part(2, TASKS[:1]), pool="<b>")
    owner.upload(part(3))
    page = body(visitor.get(entry.get_absolute_url()))
    counted, aside = re.findall(r'<td class="chips">(.*?)</td>', page)[:2]
    assert "✗" in counted and "day-1" in counted and "✓" in aside and "day-2" in aside
    assert "the pool &lt;b&gt;" in page and "day-3" in page
    links = set(re.findall(r'href="(/(?:entries|jobs|boards|compare)/[^"#]*)', page))
    assert {visitor.get(link).status_code for link in links} == {200}


def test_it_ranks_compares_exports_and_has_a_badge(owner, other, visitor):
    entry = pooled(owner, part(1, fails=TASKS[:6]), part(2, TASKS[:6]), part(3, TASKS[:1]))
    rival = other.entry(part(4))
    for path in ("/", "/boards/shell-basics/", "/boards/shell-basics/entries.md", f"/entries/{entry.pk}/badge.svg"):
        assert "3 jobs" in body(visitor.get(path))
    rows = list(csv.DictReader(io.StringIO(body(visitor.get("/boards/shell-basics/entries.csv")))))
    assert [(row["standing"], row["n_jobs"]) for row in rows] == [("ranked", "1"), ("ranked", "3"), ("pooled", "1")]
    members = visitor.get("/api/v1/boards/shell-basics/entries?status=pooled").json()["results"]
    assert [each["job"]["name"] for each in members] == ["day-1"]
    comparison = visitor.get(f"/compare/?entry={entry.pk}&entry={rival.pk}").context
    assert ([side.n_trials for side in comparison["comparison"].sides], len(comparison["rows"])) == ([24, 24], 6)


def test_a_duplicate_says_whether_it_joined_the_pool(owner):
    owner.upload(shard := part(1))

    def sent_again():
        form = {"file": SimpleUploadedFile("job.tar.gz", shard.tar()), "pool": "mine"}
        return owner.browser.post("/upload/", form, follow=True).text

    assert "has now joined the pool mine" in sent_again() and "nothing has changed" in sent_again()
    assert [owner.upload(shard, "?pool=next").json()["joined_pool"] for _ in range(2)] == [True, False]
    assert owner.browser.get("/bench/").text.count("This put the job in the pool") == 2
