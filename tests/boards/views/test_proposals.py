import json
import stat
import zipfile
from datetime import timedelta

import pyarrow
import pyarrow.parquet
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from boards.jobs.quota import stored_bytes
from boards.jobs.storage import stored_names, wanted_names
from boards.models import Decision, Entry, Proposal, ProposalReading
from boards.proposals import reading
from boards.tasks import resume_dropped_work
from catalog.changes import changing_catalog
from catalog.files import export_dataset, release_hashes
from catalog.models import Dataset
from hbench_site.models import Membership
from hbench_site.teams.members import delete_account
from registries import limits
from registries.addresses import HARBOR_HUB
from tests.conftest import codes
from tests.forms import Form
from tests.jobs import SHELL_BASICS, TASKS, JobFiles, tar_of, zip_of
from tests.pools import FIRST_HALF, SECOND_HALF, part, pooled
from tests.registries.publishing import QuietHandler, example_tasks, git_repository, serve
from tests.registries.reading import write_task

ONE_TASK = {"a/task.toml": "", "a/instruction.md": "Say <b>hi</b>.", "a/tests/test.sh": "grep hi", "a/solution/x": "42"}
ADDRESS = {"ref": "shell-basics@1.0", "source": "http://127.0.0.1:9/all.json", "note": "We made <it>."}


@pytest.fixture(autouse=True)
def committed(monkeypatch):
    """What waits for a commit happens at once, as no test commits."""
    monkeypatch.setattr("django.db.transaction.on_commit", lambda work, robust=False: work())


@pytest.fixture
def shell_basics(db, tmp_path):
    """Its files, once the catalog has forgotten it."""
    with changing_catalog():
        Dataset.objects.filter(slug="shell-basics").delete()
    root = example_tasks(tmp_path) / "shell-basics-1.0"
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.glob("*/**/*") if path.is_file()}


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """The address of one on this machine, and the paths that it was asked for."""
    write_task(tmp_path / "repository/a", {"task.toml": "", "instruction.md": "From afar."})
    url, _ = git_repository(tmp_path / "repository")
    # Git reads the folder in its place.
    (tmp_path / ".gitconfig").write_text(f'[url "{url}"]\ninsteadOf = https://git.invalid/tasks\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / ".gitconfig"))
    in_git, in_a_folder = (
        {"git_url": "https://git.invalid/tasks", "path": "a"},
        {"path": str(tmp_path / "repository/a")},
    )
    asked = []

    class Handler(QuietHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(404 if "missing" in self.path else 200)
            self.end_headers()
            task = {"name": "a"} | (in_a_folder if "folders" in self.path else in_git)
            self.wfile.write(json.dumps([{"name": "mine", "version": "1.0", "tasks": [task]}]).encode())

    with serve(Handler) as address:
        yield address, asked


def attached(content, name="tasks.zip"):
    return {"attachment": SimpleUploadedFile(name, zip_of(content.items()) if isinstance(content, dict) else content)}


def propose(account, content=ONE_TASK, /, is_sent=True, name="tasks.zip", **fields):
    source = {} if "source" in fields else attached(content, name)
    page = Form(account.browser.get("/proposals/new/")).send({"ref": "mine@1.0"} | source | fields)
    proposal = page.context["proposal"]
    if is_sent:
        account.browser.post(f"{proposal.get_absolute_url()}send/")
    return Proposal.objects.get(pk=proposal.pk)


def page_of(account, proposal, rest=""):
    return account.browser.get(proposal.get_absolute_url() + rest)


def edit(account, proposal, **fields):
    return Form(page_of(account, proposal, "edit/")).send(fields)


def answer_form(maintainer, proposal):
    return Form(page_of(maintainer, proposal), "/moderation/")


def approve(maintainer, proposal, **fields):
    return answer_form(maintainer, proposal).send({"step": "added"} | fields)


def test_a_zip_becomes_a_dataset_with_its_words_rules_and_curator(owner, team, colleague, maintainer, mailoutbox):
    files = {f"{name}/task.toml": f'[metadata]\nsplit = "{split}"' for name, split in zip("abc", "xxy", strict=True)}
    words = {"title": "Mine 1", "description": "Three.", "licence": "MIT", "min_attempts": 3, "highest_reward": 10}
    proposal = propose(owner, files, owner=team.pk, **words)
    assert (
        "x · 2" in page_of(colleague, proposal).text and "Mine 1" in maintainer.browser.get("/moderation/queue/").text
    )
    assert "Mine 1 is in the catalog" in approve(maintainer, proposal).text
    dataset = Dataset.objects.get(slug="mine")
    assert (dataset.curator, dataset.min_attempts, dataset.reward_range) == (team, 3, [0, 10])
    assert export_dataset(dataset)["subsets"] == {"x": ["a", "b"], "y": ["c"]}
    assert export_dataset(dataset)["licence"] == owner.api.get("/api/v1/datasets/mine").json()["licence"] == "MIT"
    assert dataset.releases.get().registry == "" and dataset.history.get().history_user == maintainer.user
    assert [mail.to[0].partition("@")[0] for mail in mailoutbox] == ["keeper", "colleague", "owner"]
    assert "cannot be changed" in owner.browser.get(proposal.get_absolute_url() + "edit/", follow=True).text


def test_who_sees_a_proposal_and_its_files(owner, team, colleague, other, maintainer):
    def statuses():
        paths = ("", "tasks/", "task/?name=a", "file")
        return [
            {page_of(each, proposal, path).status_code for path in paths} for each in (colleague, other, maintainer)
        ]

    proposal = propose(owner, is_sent=False, owner=team.pk)
    assert statuses() == [{200}, {404}, {404}]
    assert "mine@1.0" not in maintainer.browser.get("/moderation/queue/?closed").text
    Form(page_of(colleague, proposal), "/send/").send()
    Membership.objects.filter(user=colleague.user).delete()
    assert statuses() == [{404}, {404}, {200}]
    assert propose(other, owner=team.pk).owner == other.user
    assert "owner" in owner.browser.post("/proposals/new/", {"owner": other.user.pk}).context["form"].errors


def test_a_tasks_instruction_and_tests_are_shown_as_text(owner, monkeypatch):
    monkeypatch.setattr(reading, "MOST_TEXT", 20)
    proposal = propose(owner, ONE_TASK | {"a/tests/数据.bin": b"\0\1", "a/tests/long.py": "x" * 20 + "past the cut"})
    page = page_of(owner, proposal, "task/?name=a")
    assert "Say &lt;b&gt;hi&lt;/b&gt;." in page.text and "grep hi" in page.text
    assert "Only its start" in page.text and "past the cut" not in page.text
    assert [file.path for file in page.context["others"]] == ["tests/数据.bin", "solution/x"]
    assert page_of(owner, proposal, "task/?name=b").status_code == 404


def test_parquet_and_dataset_toml(owner, maintainer):
    table = pyarrow.table({"path": ["a.tar.gz"], "task_binary": [tar_of([("task.toml", b""), ("tests/t", b"exit")])]})
    pyarrow.parquet.write_table(table, written := pyarrow.BufferOutputStream())
    assert "exit" in page_of(owner, propose(owner, written.getvalue().to_pybytes()), "task/").text
    toml = f'[dataset]\nname = "org/set"\n[[tasks]]\nname = "org/a"\ndigest = "sha256:{"a" * 64}"'
    proposal = propose(owner, toml.encode())
    assert all(words in page_of(maintainer, proposal).text for words in ("org/set@1.0", "lists digests only"))
    assert "nothing to read" in page_of(maintainer, proposal, "task/").text
    approve(maintainer, proposal, slug="set")
    assert Dataset.objects.get(slug="set").releases.get().registry == HARBOR_HUB


def test_a_task_without_a_folder_is_named_after_its_zip(owner, maintainer):
    proposal = propose(owner, {"task.toml": ""}, name="日志.zip", ref="日志@1.0")
    approve(maintainer, proposal)
    assert Dataset.objects.get(slug=f"dataset-{proposal.pk}").tasks.get().name == "日志"


def test_an_attached_file_names_no_address_and_no_path(owner, registry, tmp_path):
    def listing(**task):
        return json.dumps([{"name": "mine", "version": "1.0", "tasks": [{"name": "a", **task}]}])

    address, asked = registry
    form = {"ref": "mine@1.0"} | attached(listing(path=str(tmp_path / "a")).encode(), "dataset.toml")
    assert "not a zip" in owner.browser.post("/proposals/new/", form).text
    link = zipfile.ZipInfo("a")
    link.external_attr = stat.S_IFLNK << 16
    for files, fault in [
        ({"registry.json": listing(path="a", git_url=f"{address}/a.git")}, "there are no tasks"),
        ({"registry.json": listing(path=str(tmp_path / "a"))}, "leads outside"),
        ({"registry.json": listing(path="../a")}, "leads outside"),
        ({link: str(tmp_path / "a")}, "leads outside"),
    ]:
        proposal = propose(owner, files)
        assert proposal.reading.fault.startswith("tasks.zip: ") and fault in proposal.reading.fault
        assert proposal.state == "draft"
    assert asked == []


def test_a_small_file_cannot_unpack_to_much(owner, monkeypatch):
    monkeypatch.setattr(reading, "SMALL", 2**20)
    assert "more than" in propose(owner, ONE_TASK | {"a/zeros": bytes(2**24)}).reading.fault
    packed = tar_of([("task.toml", b""), ("zeros", bytes(2**19))])
    table = pyarrow.table({"path": list(map(str, range(40))), "task_binary": [packed] * 40})
    pyarrow.parquet.write_table(table, written := pyarrow.BufferOutputStream())
    assert "too large" in propose(owner, written.getvalue().to_pybytes()).reading.fault
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    assert "of metadata" in propose(owner, {"a/task.toml": '[metadata]\nkey = "a long value"'}).reading.fault


def test_an_address_is_read_only_as_a_maintainer_saw_it(owner, maintainer, registry):
    address, asked = registry
    proposal = propose(owner, source=f"{address}/missing")
    resume_dropped_work()
    assert "not been read" in approve(maintainer, proposal).text and asked == []
    assert "HTTP 404" in answer_form(maintainer, proposal).send({"step": "read"}).text
    edit(owner, proposal, note="Again, please.")
    old_page = answer_form(maintainer, proposal)
    edit(owner, proposal, source=f"{address}/first")
    assert "has changed" in old_page.send({"step": "read"}).text and asked == ["/missing"]
    answer_form(maintainer, proposal).send({"step": "read"})
    edit(owner, proposal, title="Still read")
    assert "From afar." in page_of(owner, proposal, "task/").text
    edit(owner, proposal, source=f"{address}/second")
    resume_dropped_work()
    assert asked == ["/missing", "/first"] and not ProposalReading.objects.exists()
    answer_form(maintainer, proposal).send({"step": "read"})
    approve(maintainer, proposal)
    assert Dataset.objects.get(slug="mine").releases.get().registry == f"{address}/second"


def test_a_hub_package_gives_the_name_too(owner):
    proposal = propose(owner, source="org/set@latest", ref="")
    assert (proposal.ref, proposal.source, proposal.last_reading) == ("org/set@latest", HARBOR_HUB, None)


@pytest.mark.parametrize("change", [{"min_attempts": 5}, {"is_unbounded": "on"}, {"description": "New."}, "file"])
def test_only_what_was_shown_is_approved(owner, maintainer, change):
    proposal = propose(owner)
    old_page = answer_form(maintainer, proposal)
    edit(owner, proposal, **(attached(ONE_TASK) if change == "file" else change))
    page = old_page.send({"step": "added", "answer": "Well made."})
    assert "has changed" in page.text and "Well made." in page.text and not Dataset.objects.filter(slug="mine")


def test_asking_for_changes_and_declining_need_a_reason_and_happen_once(owner, maintainer, mailoutbox):
    proposal = propose(owner)
    form = answer_form(maintainer, proposal)
    assert "Nothing was recorded" in form.send().text and "a reason" in form.send({"step": "returned"}).text
    form.send({"step": "returned", "answer": "Add a licence."})
    assert "back with its author" in form.send({"step": "added"}).text and "Add a licence." in mailoutbox[-1].body
    Form(edit(owner, proposal, licence="MIT"), "/send/").send()
    form = answer_form(maintainer, proposal)
    form.send({"step": "declined", "answer": "No tests."})
    assert "declined by now" in form.send({"step": "declined", "answer": "B"}).text and len(mailoutbox) == 4
    for page in (owner.browser.get("/bench/"), maintainer.browser.get("/moderation/queue/?closed")):
        assert "No tests." in page.text


def test_two_members_do_not_overwrite_each_other(owner, team, colleague):
    proposal = propose(owner, owner=team.pk)
    old_page = Form(page_of(colleague, proposal, "edit/"))
    edit(owner, proposal, licence="MIT")
    Form(old_page.send({"title": "Ours"})).send()
    assert Proposal.objects.values_list("title", "licence").get() == ("Ours", "MIT")


@pytest.mark.parametrize(("slug", "fault"), [("shell-basics", "is taken"), ("No Slug", "cannot be"), ("full", "kept")])
def test_a_bad_slug_changes_nothing(owner, maintainer, slug, fault):
    assert fault in approve(maintainer, propose(owner), slug=slug).text
    assert Proposal.objects.get().state == "open" and Dataset.objects.get(slug="shell-basics").curator is None


@pytest.mark.parametrize(
    "rules", [{}, {"min_attempts": 2}, {"highest_reward": 0.5}, {"max_timeout_multiplier": 10, "is_unbounded": "on"}]
)
def test_the_preview_foretells_what_approval_does(shell_basics, owner, other, maintainer, rules):
    other.entry(part(1, model="x/once"))
    other.entry(part(2, FIRST_HALF, model="x/half"))
    other.entry(part(3, model="x/slow").set_everywhere("timeout_multiplier", 2))
    pooled(other, part(4, FIRST_HALF), part(5, SECOND_HALF), part(6))
    other.entry("imitation")
    proposal = propose(owner, shell_basics, ref="shell-basics@1.0", **rules)
    moves = page_of(owner, proposal).context["moves"]
    foretold = {it.entry.pk: (it.task_set, sorted(each["code"] for each in it.reasons)) for it in moves}
    approve(maintainer, proposal)
    moved = Entry.objects.results().filter(board__dataset_key="shell-basics")
    assert len(foretold) == 4
    assert foretold == {it.pk: (it.board.shown_task_set, sorted(each["code"] for each in it.reasons)) for it in moved}


def test_the_preview_shows_nobody_elses_private_jobs(shell_basics, owner, other, maintainer):
    draft, hidden, withdrawn = other.entry(part(1), "?draft=true"), other.entry(part(2)), other.entry(part(3))
    maintainer.browser.post(f"/moderation/decide/?job={hidden.job.public_id}", {"action": "hide", "reason": "Odd."})
    other.change(withdrawn.job, state="withdrawn")
    other.upload("full-baselines")
    own = owner.entry(part(4), "?draft=true")
    proposal = propose(owner, shell_basics, ref="shell-basics@1.0", min_attempts=2)
    for account, entries in ((owner, [own]), (maintainer, [])):
        context = page_of(account, proposal).context
        assert [move.entry for move in context["moves"] if move.entry.status != "baseline"] == entries
        assert context["n_unranked"] == len(entries) and not any(each.entries for each in context["baselines"])
    approve(maintainer, proposal)
    assert "too-few-attempts" in codes(draft)


def test_baselines_count_for_the_tasks_that_are_unchanged(shell_basics, owner):
    broken, trivial, edited = TASKS[:3]
    job = JobFiles.load("full-baselines")
    is_oracle = [job.result(i)["agent_info"]["name"] == "oracle" for i in range(len(job.trials))]
    names = [job.result(i)["task_name"] for i in range(len(job.trials))]
    owner.upload(
        job.set_rewards([int(n != broken if o else n == trivial) for o, n in zip(is_oracle, names, strict=True)])
    )
    proposal = propose(owner, shell_basics | {f"{edited}/instruction.md": "New."})
    found = [(each.suspect, each.untried) for each in page_of(owner, proposal).context["baselines"]]
    assert found == [({broken}, {edited}), ({trivial}, {edited})]
    for only, name in (("oracle", broken), ("nop", trivial), ("no-nop", edited)):
        assert list(page_of(owner, proposal, f"tasks/?only={only}").context["page"]) == [name]
    assert "harbor run -p FOLDER -a oracle" in page_of(owner, propose(owner)).text


def test_a_new_version_starts_from_the_earlier_one(owner, team, colleague, maintainer):
    words = {"title": "Mine", "description": "One.", "licence": "MIT", "min_attempts": 3, "is_unbounded": "on"}
    approve(maintainer, propose(owner, owner=team.pk, **words))
    form, files = Form(colleague.browser.get("/proposals/new/?follows=mine")), ONE_TASK | {"b/task.toml": ""}
    assert set(form.send(attached(files)).context["form"].errors) == {"ref", "title"}
    page = Form(form.send(attached(files) | {"ref": "mine@2.0", "title": "Mine 2"}), "/send/").send()
    assert page.context["cautions"] == [] and "1 added" in page.text and "1 identical" in page.text
    approve(maintainer, page.context["proposal"])
    new = Dataset.objects.get(follows__slug="mine")
    assert (new.slug, new.curator, new.description, new.licence) == ("mine-2-0", team, "One.", "MIT")
    assert (new.min_attempts, new.reward_range) == (3, None)


def test_a_maintainer_is_shown_what_may_be_anothers(owner, other, maintainer):
    def cautions(account, proposal):
        return " ".join(page_of(account, proposal).context["cautions"])

    first, rival = propose(owner, title="Mine"), propose(other)
    assert "also proposed by other" in cautions(maintainer, first) and not cautions(owner, first)
    approve(maintainer, first)
    assert "mine@1.0 is a release of Mine, which owner curates" in cautions(maintainer, rival)
    assert "already a release" in approve(maintainer, rival).text
    edit(other, rival, ref="mine@2.0")
    assert "has the name of Mine" in cautions(maintainer, rival) and "1 of its 1 task is" in cautions(other, rival)
    edit(other, rival, follows=Dataset.objects.get(slug="mine").pk)
    assert "claims to follow Mine, which owner curates" in cautions(maintainer, rival)
    Decision.objects.create(action="hide", reason="Odd.", dataset_key="mine")
    assert not cautions(other, rival) and other.browser.get("/proposals/new/?follows=mine").status_code == 404


def test_files_count_against_the_quota_and_go_with_the_proposal(owner, team, settings):
    before = stored_names()
    proposal = propose(owner)
    edit(owner, proposal, **attached(ONE_TASK | {"b/task.toml": ""}))
    names = stored_names() - before
    assert len(names) == 2 and names <= wanted_names()
    assert stored_bytes(owner.user.pk) == sum(map(default_storage.size, names))
    settings.QUOTA_BYTES = stored_bytes(owner.user.pk) + 100
    assert "does not fit" in owner.browser.post("/proposals/new/", {"ref": "b@1"} | attached(ONE_TASK)).text
    Form(page_of(owner, proposal, "withdraw/")).send()
    assert stored_names() == before and stored_bytes(owner.user.pk) == 0
    settings.QUOTA_BYTES = len(zip_of(ONE_TASK.items())) + 10
    assert "does not fit" in propose(owner).reading.fault and len(stored_names() - before) == 1
    settings.QUOTA_BYTES = 2**20
    of_the_team = propose(owner, owner=team.pk)
    team.members.update(is_owner=True)
    delete_account(owner.user)
    assert stored_names() - before == {of_the_team.file, of_the_team.reading.file}


def test_the_rate_limit_keeps_what_was_typed(owner, settings):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"uploads": 1}
    proposal = propose(owner)
    assert "is saved" in edit(owner, proposal, licence="MIT").text
    page = edit(owner, proposal, note="Typed at length.", **attached(ONE_TASK))
    assert all(words in page.text for words in ("limit of 1", "Typed at length.", "Choose tasks.zip again"))


def test_a_dropped_reading_is_taken_up_again_but_not_for_ever(owner, monkeypatch):
    monkeypatch.setattr("boards.moderation.proposals.enqueue", lambda *_: False)
    first, second = propose(owner), propose(owner)
    assert "Reading its tasks" in page_of(owner, first).text and first.state == "draft"
    ProposalReading.objects.filter(proposal=second).update(attempts=3, alive_at=timezone.now() - timedelta(hours=1))
    resume_dropped_work()
    assert "1 task" in page_of(owner, first).text and "stopped 3 times" in page_of(owner, second).text


def test_a_proposal_from_a_board_closes_if_the_dataset_is_imported(shell_basics, owner, other, manage, mailoutbox):
    url = f"{owner.entry(part(1)).board.get_absolute_url()}propose/"
    assert other.browser.get(url).context["form"].initial["ref"] == ADDRESS["ref"]
    Form(other.browser.post(url, ADDRESS, follow=True), "/send/").send()
    assert "already" in other.browser.post(url, ADDRESS, follow=True).text
    manage("catalog", "load", SHELL_BASICS)
    assert mailoutbox[-1].body.strip().endswith("/datasets/shell-basics/") and Proposal.objects.get().state == "added"
    assert "in the catalog already" in other.browser.post(url, ADDRESS, follow=True).text


@pytest.mark.parametrize(
    "change",
    [
        *(
            {"source": each}
            for each in ("/srv/tasks", "file:///srv", "oci-layout:a", "https://me:word@a/b", "http://[")
        ),
        *({"ref": each} for each in ("a", "a b@1", "shell-basics@1.0")),
        {"min_attempts": 0},
        {"highest_reward": -1},
        {"max_timeout_multiplier": "nan"},
        {"title": "terminal-bench 2.0"},
    ],
)
def test_bad_values(other, change):
    form = other.browser.post("/proposals/new/", ADDRESS | {"ref": "a@1"} | change).context["form"]
    assert list(form.errors) == list(change) and not Proposal.objects.exists()


def test_a_file_past_the_limit_is_refused_before_it_is_read(owner):
    response = owner.browser.post("/proposals/new/", {"ref": "large@1"}, CONTENT_LENGTH=str(2**32))
    assert response.status_code == 413 and "up to 2 GiB" in response.text and not Proposal.objects.exists()


def from_folder(job, name):
    job.config["datasets"] = [{"path": f"/data/{name}"}]
    for i in range(len(job.trials)):
        job.result(i)["source"] = name
    return job.edit_tasks(lambda task: task.update(source=name))


def dataset_toml(name, slug):
    """With the digests of that known dataset."""
    hashes = release_hashes(Dataset.objects.get(slug=slug).releases.first())
    tasks = (
        f'[[tasks]]\nname = "{name.partition("/")[0]}/{task}"\ndigest = "{it["digest"]}"\n'
        for task, it in hashes.items()
    )
    return f'[dataset]\nname = "{name}"\n{"".join(tasks)}'.encode()


def test_the_preview_joins_a_pool_as_approval_will_and_keeps_its_answer(shell_basics, owner, other, settings):
    pooled(other, from_folder(part(1), "tasks"), from_folder(part(2), "copy"))
    proposal = propose(owner, shell_basics, ref="shell-basics@1.0", min_attempts=2)
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"edits": 1}
    for _ in range(2):
        assert [(it.task_set, it.reasons) for it in page_of(owner, proposal).context["moves"]] == [("full", [])]
    assert not Dataset.objects.filter(slug="shell-basics") and Entry.objects.filter(job=None).count() == 2


def test_a_slug_that_would_take_other_jobs_is_previewed_first(owner, other, maintainer):
    entry = other.entry(from_folder(part(1), "copy"))
    again = approve(maintainer, propose(owner, dataset_toml("org/zz", "shell-basics"), ref="org/zz@1"), slug="aaa")
    assert "It would take 1 entry from" in again.text and not Dataset.objects.filter(slug="aaa")
    Form(again, "/moderation/").send({"step": "added"})
    assert (codes(entry), entry.board.slug) == (["checksum-unchecked"], "aaa")


def test_another_ref_of_a_known_package_is_refused(owner, maintainer):
    known = Dataset.objects.get(slug="aider-polyglot-hub")
    name = known.releases.get().name
    proposal = propose(owner, dataset_toml(name, known.slug), ref="other@3", follows=known.pk)
    assert (
        "exactly the tasks" in page_of(maintainer, proposal).text and "same tasks" in approve(maintainer, proposal).text
    )
    assert Proposal.objects.filter(state="open", ref=f"{name}@3")


def test_splits_are_limited_as_subsets_are(owner):
    files = {"a/task.toml": f"[metadata]\nsplit = {list(range(201))}", "b/task.toml": ""}
    assert "more than 200 splits" in propose(owner, files).reading.fault


def test_a_members_own_baselines_count_for_the_team(shell_basics, owner, colleague, team):
    colleague.upload("full-baselines")
    assert all(
        each.entries for each in page_of(owner, propose(owner, shell_basics, owner=team.pk)).context["baselines"]
    )


def test_approving_a_rival_does_not_close_a_proposal_as_added(shell_basics, owner, other, maintainer):
    Form(
        owner.browser.post(f"{owner.entry(part(1)).board.get_absolute_url()}propose/", ADDRESS, follow=True), "/send/"
    ).send()
    approve(maintainer, propose(other, shell_basics, ref="shell-basics@1.0"))
    assert owner.user.proposals.get().state == "open"


def test_a_registry_on_the_sites_machine_shows_its_author_no_folder(owner, maintainer, registry):
    proposal = propose(owner, source=f"{registry[0]}/folders.json")
    answer_form(maintainer, proposal).send({"step": "read"})
    assert "may not name folders" in ProposalReading.objects.get().fault
