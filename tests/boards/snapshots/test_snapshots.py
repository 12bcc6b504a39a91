"""A snapshot's figures stay, its names follow its jobs, and it says what has happened since."""

import json
import re

import pytest
from django.core import serializers

from boards.models import Board, Entry, FrozenEntry, FrozenTasks, Snapshot
from catalog.changes import changing_catalog
from catalog.files import load_dataset
from catalog.identity import hash_lines
from catalog.models import Dataset
from tests import versions
from tests.audits import cheat
from tests.boards.api.test_check_ins import draw
from tests.boards.moderation.test_decisions import decide, undo
from tests.conftest import body
from tests.jobs import SHELL_BASICS, TASKS, checked_in, run_of
from tests.pools import FIRST_HALF, SECOND_HALF, part, pooled, row_of, unreviewed

TITLE = "Shell Basics (example)"
NAMES = ("name", "agent", "agent_version", "model", "variant", "display_name", "uploader")


def post(account, slug="shell-basics"):
    return account.api.post(f"/api/v1/boards/{slug}/snapshots")


class Taken:
    """A snapshot, as a visitor gets it."""

    def __init__(self, visitor, response):
        assert response.status_code == 201, response.content
        self.visitor, self.id, self.url = visitor, response.json()["id"], response.json()["url"]
        self.first_figures = self.figures()

    def json(self, **query):
        return json.loads(body(self.visitor.get(f"/api/v1/snapshots/{self.id}", query)))

    def figures(self):
        return [
            {key: value for key, value in entry.items() if key not in (*NAMES, "url", "since")}
            | {"results": [list(result.values())[1:] for result in entry["results"]]}
            for entry in self.json()["entries"]
        ]

    def leader(self):
        """Its model, and what is noted of it."""
        assert self.figures() == self.first_figures
        entry = self.json()["entries"][0]
        return entry["model"], [note["message"] for note in entry["since"]]

    def shows(self, *texts):
        page = self.visitor.get(self.url)
        assert page.status_code == 200
        return [text for text in texts if text in page.text + json.dumps(self.json())]


@pytest.fixture
def take(visitor, other):
    return lambda slug="shell-basics": Taken(visitor, post(other, slug))


def delete(account, job):
    assert account.api.delete(f"/api/v1/jobs/{job.public_id}").status_code == 204


def test_it_has_the_entries_that_held_a_rank_best_first(owner, take, settings):
    settings.SITE_NAME, settings.DATA_LICENCE = "Our board", "CC BY 4.0"
    owner.upload(part(1, model="x/earlier"))
    worst = owner.entry(part(2, fails=TASKS[:20], model="x/earlier"))
    tied = [owner.entry(part(1, fails=TASKS[:1], model=model)) for model in ("x/a", "x/b")]
    owner.upload(run_of("x/draft"), "?draft=true")
    owner.upload(run_of("x/slow").set_everywhere("timeout_multiplier", 2))
    found = (snapshot := take()).json()
    rows = [(each["id"], each["rank"], each["ties_leader"], round(24 * each["score"])) for each in found["entries"]]
    assert rows == [(tied[0].pk, 1, False, 23), (tied[1].pk, 1, False, 23), (worst.pk, 3, False, 4)]
    assert found["entries"][0]["results"] == [
        {"task": task, "score": task != TASKS[0], "n_passed": task != TASKS[0], "n_trials": 1} for task in TASKS
    ]
    assert "results" not in snapshot.json(results="false")["entries"][0]
    assert (found["digest"], found["dataset"], found["reviewed"]) == (worst.dataset_digest, TITLE, True)
    page = snapshot.visitor.get(snapshot.url).text
    for text in (found["digest"], found["taken_at"][:10], "@misc{", "{{Our board}}", "CC BY 4.0", "95.8%"):
        assert text in page


def test_an_unchanged_board_gives_the_same_one_and_an_unchanged_entry_is_stored_once(owner, other):
    owner.upload(part(1, fails=TASKS[:1]))
    first = post(owner)
    owner.upload(run_of("x/draft"), "?draft=true")
    assert (post(other).status_code, post(other).json()) == (200, first.json())
    assert other.browser.post("/boards/shell-basics/snapshots/")["Location"] in first.json()["url"]
    owner.upload(run_of("x/better"))
    assert post(other).json() != first.json()
    assert (Snapshot.objects.count(), FrozenEntry.objects.count(), FrozenTasks.objects.count()) == (2, 2, 1)
    assert body(other.browser.get("/boards/shell-basics/snapshots/")).count('href="/snapshots/') == 2


def test_taking_is_rate_limited_and_an_empty_board_is_refused(owner, other, settings):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"snapshots": 2}
    assert (post(owner).status_code, post(owner, "none").status_code) == (422, 404)
    assert "nothing to cite" in owner.browser.post("/boards/shell-basics/snapshots/", follow=True).text
    owner.upload(part(1))
    assert (post(owner).status_code, owner.browser.post("/boards/shell-basics/snapshots/").status_code) == (429, 429)
    assert post(other).status_code == 201


def test_ranks_that_are_still_catching_up_are_settled_first(owner, take, monkeypatch):
    owner.upload(part(1, fails=TASKS[:1]))
    monkeypatch.setattr("boards.leaderboard.ranking.catch_up_soon", lambda board: None)
    assert owner.entry(run_of("x/better")).rank is None
    assert [(each["model"], each["rank"]) for each in take().json()["entries"]] == [("x/better", 1), ("example/a", 2)]


def test_a_withdrawn_job_keeps_its_names_but_not_those_that_it_gets_out_of_sight(owner, take):
    entry = owner.entry(job := part(1, model="x/public"))
    owner.change(entry.job, display_name="First name")
    snapshot = take()
    owner.change(entry.job, state="withdrawn")
    assert snapshot.leader() == ("x/public", ["withdrawn"])
    assert snapshot.shows("First name", entry.get_absolute_url()) == ["First name"]
    owner.change(entry.job, display_name="Private name")
    assert snapshot.leader() == ("x/public", ["withdrawn"])
    owner.entry(job.set_model("x/private").set_rewards(lambda task: 0))
    assert snapshot.leader() == (None, ["withdrawn"])
    assert snapshot.shows("Private name", "x/private") == []


def test_a_variant_is_a_name_like_the_others(owner, take):
    entry = owner.entry(job := part(1).set_everywhere("agent.kwargs.reasoning_effort", "high"))
    snapshot = take()
    owner.change(entry.job, state="withdrawn")
    assert snapshot.shows("reasoning_effort=high")
    owner.entry(job.set_everywhere("agent.kwargs.reasoning_effort", "unannounced"))
    assert snapshot.shows("reasoning_effort") == []


def test_a_public_revision_is_noted(owner, take):
    owner.entry(job := part(1, model="x/a"))
    snapshot = take()
    owner.entry(job.set_model("x/b"))
    assert snapshot.leader() == ("x/b", ["renamed"])
    owner.entry(job.set_rewards(lambda task: int(task != TASKS[0])))
    assert snapshot.leader() == ("x/b", ["unranked", "now scores 95.8%", "renamed"])


def test_a_later_run_changes_nothing(owner, take):
    owner.entry(part(1))
    snapshot = take()
    owner.entry(part(2, fails=TASKS))
    assert snapshot.leader() == ("example/a", [])


@pytest.mark.parametrize(("subject", "action"), [("job", "hide"), ("job", "suspend"), ("board", "hide")])
@pytest.mark.parametrize("state", ["public", "withdrawn"])
def test_names_go_while_a_maintainer_hides_them(owner, maintainer, take, subject, action, state):
    entry = owner.entry(part(1, model="x/rude"))
    snapshot = take()
    owner.change(entry.job, state=state)
    decision = decide(maintainer, f"job={entry.job.public_id}" if subject == "job" else "board=shell-basics", action)
    assert snapshot.leader() == (None, ["hidden"])
    of_the_dataset = ["Shell Basics", TASKS[0]]
    assert snapshot.shows("x/rude", "scripted", "owner", *of_the_dataset) == of_the_dataset * (subject == "job")
    undo(maintainer, decision)
    assert snapshot.leader() == ("x/rude", ["withdrawn"] * (state == "withdrawn"))


@pytest.mark.parametrize("whole_account", [False, True])
def test_names_go_for_good_with_a_deleted_job(owner, other, take, whole_account):
    entry = owner.entry(job := part(1, model="x/gone"))
    snapshot = take()
    owner.browser.post("/bench/delete/", {"name": "owner"}) if whole_account else delete(owner, entry.job)
    other.entry(job)
    assert snapshot.leader() == (None, ["deleted"])
    assert snapshot.shows("x/gone", "scripted", "owner", TASKS[0]) == [TASKS[0]]


def test_flags_and_voids_of_the_time_are_figures_and_later_voids_are_noted(
    owner, maintainer, take, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        entry = owner.entry(cheat())

    def void(task):
        return decide(maintainer, f"entry={entry.pk}&trial={entry.trials.get(task=task).key}", "void")

    earlier = void(TASKS[0])
    snapshot = take()
    assert snapshot.shows(">1 voided<", ">1 flagged<", "Since then") == [">1 voided<", ">1 flagged<"]
    later = void(TASKS[1])
    assert snapshot.leader() == ("example/a", ["1 trial voided", "now scores 75.0%"])
    undo(maintainer, earlier)
    owner.change(entry.job, state="withdrawn")
    assert snapshot.leader() == ("example/a", ["withdrawn", "1 trial voided"])
    undo(maintainer, later)
    assert snapshot.leader() == ("example/a", ["withdrawn"])


def test_a_pool_has_names_while_any_of_its_jobs_does(owner, maintainer, take):
    pooled(owner, first := part(1, FIRST_HALF), second := part(2, SECOND_HALF))
    owner.change(row_of(second), display_name="Second job")
    snapshot = take()
    assert (snapshot.leader(), snapshot.shows("Second job")) == (("example/a", []), ["Second job"])
    decide(maintainer, f"job={second.summary['id']}", "hide")
    assert (snapshot.leader(), snapshot.shows("Second job")) == (("example/a", ["1 of 2 jobs hidden"]), [])
    owner.change(row_of(first), state="withdrawn")
    assert snapshot.leader() == ("example/a", ["1 of 2 jobs withdrawn", "1 of 2 jobs hidden"])
    delete(owner, row_of(first))
    # It takes over the pooled entry's id.
    pooled(owner, part(3))
    assert snapshot.leader() == (None, ["1 of 2 jobs hidden", "1 of 2 jobs deleted"])


def test_a_dissolved_pool_is_named_by_its_jobs(owner, take):
    pooled(owner, *(jobs := [part(1, FIRST_HALF), part(2, SECOND_HALF)]))
    snapshot = take()
    for job in jobs:
        owner.change(row_of(job), pool=None)
    assert snapshot.leader() == ("example/a", ["pool dissolved"])


def test_a_pool_counts_the_jobs_that_it_carries(owner, take):
    versions.load()
    pooled(owner, old := part(1), versions.newer(2))
    snapshot = take(versions.SLUG)
    delete(owner, row_of(old))
    assert snapshot.leader()[1][0] == "1 of 2 jobs deleted"


def test_an_unreviewed_datasets_names_are_not_stored_and_go_with_its_last_job(owner, take):
    entries = [owner.entry(unreviewed(part(1, model=model))) for model in ("x/first", "x/second")]
    owner.change(entries[0].job, display_name="My name")
    snapshot, names = take(entries[0].board.slug), ["homemade", TASKS[0], "x/second"]
    rows = serializers.serialize("json", [*Snapshot.objects.all(), *FrozenEntry.objects.all()])
    assert not re.search("|".join([*names, "scripted", "owner", "My name"]), rows) and not FrozenTasks.objects.exists()
    assert "unreviewed dataset" in snapshot.json()["bibtex"] and snapshot.shows("This is an unreviewed dataset")
    delete(owner, entries[0].job)
    owner.change(entries[1].job, state="withdrawn")
    assert (snapshot.shows(*names), snapshot.json()["board"]) == (names, None)
    delete(owner, entries[1].job)
    assert not Board.objects.filter(dataset=None).exists()
    assert (snapshot.leader(), snapshot.shows(*names)) == ((None, ["deleted"]), [])


def test_a_withdrawn_job_cannot_give_it_another_dataset(owner, take):
    entry = owner.entry(job := unreviewed(part(1)))
    snapshot = take(entry.board.slug)
    owner.change(entry.job, state="withdrawn")
    owner.entry(unreviewed(job, "not-yet-announced"))
    assert snapshot.shows("not-yet-announced") == []


def test_it_stays_unreviewed_when_its_entries_move_to_a_known_dataset(owner, visitor, take):
    entry = owner.entry(unreviewed(part(1)))
    snapshot = take(old_slug := entry.board.slug)
    document = json.loads(SHELL_BASICS.read_bytes()) | {"slug": "homemade", "title": "Reviewed"}
    document["releases"] = [document["releases"][0] | {"name": "homemade"}]
    with changing_catalog():
        load_dataset(document)
    found = snapshot.json()
    assert (found["reviewed"], found["dataset"], found["board"]["slug"]) == (False, "homemade@1.0", "homemade")
    assert (snapshot.leader(), found["entries"][0]["results"][0]["task"]) == (("example/a", []), TASKS[0])
    assert snapshot.id in visitor.get(f"/boards/{old_slug}/snapshots/").text


def test_it_outlasts_its_dataset(owner, take):
    owner.entry(part(1))
    snapshot = take()
    with changing_catalog():
        Dataset.objects.get(slug="shell-basics").delete()
    assert (snapshot.leader(), snapshot.json()["dataset"]) == (("example/a", []), TITLE)


def test_entries_of_several_releases_give_a_digest_of_them_all(owner, take):
    first, second = (owner.entry(part(1, model=model)) for model in ("x/a", "x/b"))
    Entry.objects.filter(pk=second.pk).update(dataset_digest="sha256:other")
    found = take().json()
    assert [each["dataset_digest"] for each in found["entries"]] == [first.dataset_digest, "sha256:other"]
    releases = json.loads(SHELL_BASICS.read_bytes())["releases"]
    assert found["digest"] == "sha256:" + hash_lines(
        {it["digest"] for each in releases for it in each["tasks"].values()}
    )


def test_each_quick_run_keeps_the_tasks_of_its_own_draw(owner, other, take):
    entries = [account.entry(checked_in(*draw(account))) for account in (owner, other)]
    found = take("shell-basics--quick").json()["entries"]
    assert {each["id"]: [result["task"] for result in each["results"]] for each in found} == {
        entry.pk: sorted(entry.trials.values_list("task", flat=True)) for entry in entries
    }


def test_uploaded_text_stays_text_in_bibtex_and_on_the_page(owner, take):
    entry = owner.entry(unreviewed(part(1, model="<i>m"), "a}\\input{x} 5% $_&#^~\n@misc{<b>"))
    snapshot = take(entry.board.slug)
    assert (
        snapshot.json()["bibtex"]
        .splitlines()[2]
        .startswith(
            r"  title = {{Leaderboard of a\textbraceright{}\textbackslash{}input\textbraceleft{}x\textbraceright{} 5\% "
            r"\$\_\&\#\textasciicircum{}\textasciitilde{} {@}misc\textbraceleft{}\textless{}b\textgreater{}{@}1.0 "
        )
    )
    assert not re.search("<i>m|{<b>", snapshot.visitor.get(snapshot.url).text)


def test_a_long_ranking_is_paged_and_its_json_is_whole(owner, take, settings, monkeypatch):
    settings.PAGE_SIZE = 2
    for module in ("taking", "reading"):
        monkeypatch.setattr(f"boards.snapshots.{module}.batch_size", lambda n_tasks: 2)
    for n in (2, 0, 1):
        owner.upload(part(1, fails=TASKS[:n], model=f"x/fails-{n}"))
    snapshot = take()
    assert [each["model"] for each in snapshot.json()["entries"]] == ["x/fails-0", "x/fails-1", "x/fails-2"]
    assert re.findall(r"x/fails-\d", snapshot.visitor.get(snapshot.url, {"page": 2}).text) == ["x/fails-2"]


def test_uploaders_are_told_before_they_publish_or_delete(owner):
    job = owner.entry(part(1), "?draft=true").job
    pages = [owner.browser.post("/bench/publish/", {"job": job.public_id}), owner.browser.get("/bench/delete/")]
    for page in (*pages, owner.browser.get(f"{job.get_absolute_url()}delete/")):
        assert re.search(r"snapshot</a>.* keeps .*figures", page.text)


def test_a_warning_that_came_first_is_a_figure_and_outlasts_a_withdrawal(owner, maintainer, visitor):
    job = owner.entry(run_of("x/a")).job
    decide(maintainer, f"job={job.public_id}", "warn")
    taken = Taken(visitor, post(owner))
    assert taken.leader() == ("x/a", []) and taken.json()["entries"][0]["has_warning"]
    owner.api.patch(f"/api/v1/jobs/{job.public_id}", {"state": "withdrawn"}, "application/json")
    assert taken.leader() == ("x/a", ["withdrawn"]) and taken.shows(">warning<")


def test_it_says_whether_the_lead_was_real(owner, visitor):
    entries = [owner.entry(run_of(f"x/{n}", TASKS[:n].__contains__).keep_tasks(TASKS[:4])) for n in (4, 0)]
    lead = Taken(visitor, post(owner, entries[0].board.slug)).json()["lead"]
    assert lead.endswith("leads with 100.0%, but 4 tasks are too few to test a lead.")
