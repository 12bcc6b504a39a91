import json
import shutil

import pytest
from django.core.management import CommandError, call_command

from catalog.changes import changing_catalog
from catalog.files import release_hashes
from catalog.models import CatalogRun, Dataset, Drift, Release
from catalog.shipped import SHIPPED
from registries.addresses import HARBOR_HUB
from tests.conftest import codes
from tests.forms import Form
from tests.jobs import SHELL_BASICS, TASKS, JobFiles, run_of
from tests.programs import free_port
from tests.registries.publishing import (
    docker_registry,
    git_repository,
    package_digest,
    serve_folder,
    write_json_registry,
)
from tests.registries.reading import write_task


class Published:
    """Shell Basics 1.0 in a git repository and a JSON registry, which the catalog names as its source."""

    def __init__(self, folder):
        self.folder, self.registry = folder, folder.parent / "registry.json"
        self.release = Release.objects.get(name="shell-basics", version="1.0")
        self.hashes = release_hashes(self.release)
        self.release.registry, self.release.git_commit_id = str(self.registry), self.publish()
        self.release.save()

    def publish(self):
        url, commit = git_repository(self.folder)
        names = [path.parent.name for path in self.folder.glob("*/task.toml")]
        write_json_registry(self.registry, [("shell-basics", "1.0", url, commit, names)])
        return commit

    def move(self):
        (self.folder / "to-csv/instruction.md").write_text("An easier task.")
        self.publish()

    def forget(self, *names):
        with changing_catalog():
            self.release.hashes.filter(task__name__in=names).delete()


@pytest.fixture
def published(db, examples):
    return Published(examples / "shell-basics-1.0")


def test_a_sync_fills_gaps_and_waiting_entries_move(manage, owner, published):
    published.forget("to-csv", "upper-case")
    entry = owner.entry("full-mirror")
    assert [found["code"] for found in entry.findings] == ["catalog-incomplete"]
    assert "Filled in 2 digests. 1 stored entry moved: 1 to the full board. Confirmed 22 digests." in manage(
        "catalog", "sync", "shell-basics"
    )
    entry.refresh_from_db()
    assert (entry.board.slug, entry.rank, entry.findings) == ("shell-basics", 1, [])


def test_where_a_registry_has_moved_gaps_are_filled_from_the_catalogued_commit(manage, published):
    published.forget("to-csv")
    published.move()
    assert "1 task changed (to-csv)" in manage("catalog", "sync", "shell-basics")
    filled = release_hashes(published.release)
    assert all(task.pop("hbench_checksum") for task in filled.values()) and filled == published.hashes


def test_a_source_that_contradicts_the_catalog_fills_no_gap(manage, published):
    published.forget("upper-case")
    published.move()
    Release.objects.update(git_commit_id="")
    assert "1 task changed (to-csv); 1 task unconfirmed (upper-case)" in manage("catalog", "sync", "shell-basics")
    assert published.release.hashes.count() == 23


@pytest.mark.parametrize(("choice", "known"), [("keep", True), ("accept", False)])
def test_the_maintainer_sees_the_changed_tasks_and_decides(manage, owner, maintainer, published, choice, known):
    entry = owner.entry("full-mirror")
    published.move()
    manage("catalog", "sync", "shell-basics")
    url = f"/admin/catalog/drift/{Drift.objects.get().pk}/change/"
    assert "to-csv" in maintainer.browser.get(url).text
    maintainer.browser.post(url, {choice: "1"})
    entry.refresh_from_db()
    assert (entry.board.is_known, Drift.objects.exists()) == (known, False)


def test_drift_can_be_accepted_from_a_shell(manage, published):
    published.move()
    manage("catalog", "sync", "shell-basics")
    manage("catalog", "accept", "shell-basics@1.0")
    assert release_hashes(published.release)["to-csv"]["digest"] == package_digest(published.folder / "to-csv")
    assert "No change. Confirmed 24 digests" in manage("catalog", "sync", "shell-basics")


def test_accepting_never_leaves_old_and_new_tasks_on_one_board(manage, owner, published):
    of_the_other_release = owner.entry("full-pinned-image")
    published.move()
    manage("catalog", "sync", "shell-basics")
    assert "now differ: shell-basics@1.0.1" in manage("catalog", "accept", "shell-basics@1.0")
    of_the_other_release.refresh_from_db()
    assert not of_the_other_release.board.is_known


def test_a_registry_that_is_down_changes_nothing(manage, published, capsys):
    Release.objects.filter(pk=published.release.pk).update(registry=f"http://127.0.0.1:{free_port()}/registry.json")
    before = manage("catalog", "export", "shell-basics")
    with pytest.raises(SystemExit, match="1"):
        call_command("catalog", "sync", "shell-basics")
    assert "nothing was changed" in capsys.readouterr().err
    assert manage("catalog", "export", "shell-basics") == before


def test_one_sync_completes_every_shipped_dataset_and_skips_the_hub_without_harbor(manage, tmp_path, monkeypatch):
    """Stand-ins take the real tasks' place, so the digests that ship are replaced with theirs. The gaps stay."""
    monkeypatch.setenv("HARBOR", str(tmp_path / "missing"))
    entries = []
    with docker_registry(tmp_path) as oci, serve_folder(tmp_path) as base_url, changing_catalog():
        for release in Release.objects.filter(dataset__slug__in=SHIPPED).exclude(registry=HARBOR_HUB):
            folder = tmp_path / str(release)
            for name in (names := list(release.dataset.tasks.values_list("name", flat=True))):
                (folder / name).mkdir(parents=True)
                (folder / name / "task.toml").write_text(f"[metadata]\norigin = {json.dumps(name)}\n")
                (folder / name / "instruction.md").write_text(name)
            for row in release.hashes.select_related("task"):
                row.digest, row.checksum = package_digest(folder / row.task.name), ""
                row.save()
            if release.registry.startswith("oci:"):
                oci.push_dataset(release.name, release.version, folder)
                release.registry = oci.address
            else:
                release.git_url, release.git_commit_id = git_repository(folder)
                entries.append((release.name, release.version, release.git_url, release.git_commit_id, names))
                release.registry = f"{base_url}/registry.json"
            release.save()
        write_json_registry(tmp_path / "registry.json", entries)
        assert all(
            "127.0.0.1" in release.registry for release in Release.objects.exclude(registry__in=["", HARBOR_HUB])
        )
        printed = manage("catalog", "sync")
    assert "terminal-bench@2.0.1: Filled in 52 digests." in printed and "Confirmed 37 digests." in printed
    assert "swebench-verified@1.0: Filled in 500 digests." in printed
    assert printed.count("skipped. Harbor Hub: reading it needs Harbor") == 3
    assert not any(release.n_missing for release in Release.objects.with_gaps())


def test_the_banner_syncs_only_the_releases_with_gaps_and_then_goes(
    published, maintainer, owner, django_capture_on_commit_callbacks
):
    with changing_catalog():
        Dataset.objects.filter(slug__in=SHIPPED).delete()
    assert "Sync now" not in maintainer.browser.get("/").text
    published.forget("to-csv")
    entry, button = owner.entry("full-mirror"), "/admin/catalog/catalogrun/fill-gaps/"
    assert all("1 release lacks digests" in maintainer.browser.get(path).text for path in ("/", "/admin/"))
    assert "Sync now" not in owner.browser.get("/").text
    assert "No sync was started" in maintainer.browser.get(button, follow=True).text
    with django_capture_on_commit_callbacks(execute=True):
        first, second = maintainer.browser.post(button), maintainer.browser.post(button)
        assert first.url == second.url and "see its progress" in maintainer.browser.get("/").text
    assert CatalogRun.objects.get().report.startswith("shell-basics@1.0: Filled in 1 digest. 1 stored entry moved")
    assert "1.0.1" not in CatalogRun.objects.get().report
    entry.refresh_from_db()
    assert entry.board.slug == "shell-basics" and "Sync now" not in maintainer.browser.get("/").text
    assert "No release is waiting" in maintainer.browser.post(button, follow=True).text


def test_a_sync_checks_hbench_jobs_and_a_later_catalog_file_keeps_their_checksums(manage, owner, examples):
    Release.objects.filter(version="1.0.1").update(registry=examples / "shell-basics-1.0.1")
    honest, edited = owner.entry("hbench-checksums"), JobFiles.load("hbench-checksums").renew().set_model("x/b")
    del edited.files["manifest.json"]
    edited.result(0)["task_checksum"] = "0" * 64
    entries = [honest, owner.entry(edited)]
    assert [codes(entry) for entry in entries] == [["checksum-unchecked"]] * 2
    manage("catalog", "sync", "shell-basics")
    manage("catalog", "load", SHELL_BASICS)
    assert [codes(entry) for entry in entries] == [[], ["checksum-mismatch"]]


def drift_form(manage, maintainer):
    manage("catalog", "sync", "shell-basics")
    return Form(maintainer.browser.get(f"/admin/catalog/drift/{Drift.objects.get().pk}/change/"))


def test_a_release_that_has_moved_again_is_not_accepted_unseen(manage, maintainer, published):
    published.move()
    stale = drift_form(manage, maintainer)
    (published.folder / "upper-case/instruction.md").write_text("Easier too.")
    published.publish()
    manage("catalog", "sync", "shell-basics")
    refused = stale.send({"accept": "1"})
    assert "changed again" in refused.text and "to-csv, upper-case" in refused.text and Drift.objects.exists()
    assert "now has its source" in Form(refused).send({"accept": "1"}).text
    assert "decided on already" in stale.send({"accept": "1"}).text


def test_accepting_does_not_revert_an_edited_source(manage, maintainer, published):
    published.move()
    form = drift_form(manage, maintainer)
    Release.objects.filter(pk=published.release.pk).update(registry="elsewhere.json")
    assert "changed to elsewhere.json" in form.send({"accept": "1"}).text
    assert Release.objects.get(pk=published.release.pk).registry == "elsewhere.json"


def test_accepting_takes_the_sources_metadata_and_splits(manage, tmp_path):
    def publish(**splits):
        shutil.rmtree(tmp_path / "tasks", ignore_errors=True)
        for name, split in splits.items():
            write_task(tmp_path / "tasks" / name, {"task.toml": f'[metadata]\nsplit = "{split}"'})

    publish(a="dev", b="dev", c="old", d="test")
    manage("catalog", "add", "splits@1", "--from", tmp_path / "tasks")
    dataset = Dataset.objects.get(slug="splits")
    mine = dataset.subsets.create(name="mine", task_names=["b", "d"])
    publish(a="dev", c="test", d="test", e="new")
    manage("catalog", "sync", "splits")
    with pytest.raises(CommandError, match="Edit or delete the subset mine"):
        manage("catalog", "accept", "splits@1")
    dataset.subsets.filter(pk=mine.pk).update(task_names=["a", "d"])
    said = manage("catalog", "accept", "splits@1")
    assert "in 1 task: split. Splits added: new. Splits changed: dev, test. Splits removed: old." in said
    subsets = {"dev": ["a"], "test": ["c", "d"], "new": ["e"], "mine": ["a", "d"]}
    assert dict(dataset.subsets.values_list("name", "task_names")) == subsets
    assert dataset.tasks.get(name="c").metadata == {"split": "test"}


@pytest.mark.parametrize("action", ["hide", "warn"])
def test_a_decision_follows_the_entries_that_accepting_makes_unreviewed(manage, owner, maintainer, published, action):
    entry = owner.entry("full-mirror")
    maintainer.browser.post("/moderation/decide/?board=shell-basics", {"action": action, "reason": "It leaks."})
    published.move()
    manage("catalog", "sync", "shell-basics")
    manage("catalog", "accept", "shell-basics@1.0")
    entry.refresh_from_db()
    assert (entry.board.is_known, entry.is_public, entry.has_warning) == (False, action == "warn", action == "warn")


def test_a_report_and_a_hide_follow_the_entries_of_an_imported_dataset(manage, owner, maintainer, examples):
    with changing_catalog():
        Dataset.objects.get(slug="shell-basics").delete()
    entry = owner.entry("full-mirror")
    maintainer.browser.post(f"/moderation/decide/?board={entry.board.slug}", {"action": "hide", "reason": "It leaks."})
    maintainer.browser.post(f"/report/?board={entry.board.slug}", {"concern": "other", "text": "Look at this."})
    manage("catalog", "add", "shell-basics@1.0", "--from", examples / "shell-basics-1.0")
    entry.refresh_from_db()
    assert (entry.board.is_known, entry.is_public) == (True, False)
    queue = maintainer.browser.get("/moderation/queue/").text
    assert "Look at this." in queue and '?board=shell-basics"' in queue


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (Published.move, "2 stored entries would move: 2 to an unreviewed board."),
        (lambda source: write_task(source.folder / "one-more", {}), "1 to a selection&#x27;s board"),
        (lambda source: (source.folder / "to-csv/.DS_Store").write_text("x"), "0 stored entries would move.<"),
    ],
)
def test_the_forecast_is_what_accepting_does(manage, owner, maintainer, published, change, told):
    entries = [owner.entry("full-pinned-image"), owner.entry(run_of("x/b").without_locks())]
    owner.entry(run_of("x/c"), "?draft=true")
    change(published)
    published.publish()
    form, before = drift_form(manage, maintainer), manage("catalog", "export", "shell-basics")
    assert told in maintainer.browser.get(form.action).text
    assert [entry["rank"] for entry in owner.api.get("/api/v1/boards/shell-basics/entries").json()["results"]] == [1, 2]
    assert manage("catalog", "export", "shell-basics") == before
    assert told.replace("would move", "moved") in form.send({"accept": "1"}).text
    assert not any("checksum-mismatch" in codes(entry) or entry.status != "ranked" for entry in entries)


def test_every_checksum_of_an_unchanged_digest_stays_right(manage, owner, published, tmp_path):
    jobs = [run_of("x/a")]
    for content in "12":
        (published.folder / "to-csv/.DS_Store").write_text(content)
        published.publish()
        assert "1 task with the same digest but another checksum" in manage("catalog", "sync", "shell-basics")
        manage("catalog", "accept", "shell-basics@1.0")
        jobs.append(job := run_of(f"x/{content}"))
        job.result(TASKS.index("to-csv"))["task_checksum"] = release_hashes(published.release)["to-csv"]["checksum"]
    (tmp_path / "exported.json").write_text(manage("catalog", "export", "shell-basics"))
    with changing_catalog():
        Dataset.objects.get(slug="shell-basics").delete()
    manage("catalog", "load", tmp_path / "exported.json")
    assert [codes(owner.entry(job)) for job in jobs] == [[]] * 3
    assert "No change" in manage("catalog", "sync", "shell-basics")


def publish_with_manifest(folder, **rows):
    for name in rows:
        write_task(folder / name, {})
    (folder / "manifest.jsonl").write_text("\n".join(json.dumps({"name": name, **row}) for name, row in rows.items()))


def test_a_sync_leads_with_a_changed_value_of_a_manifest(manage, tmp_path):
    for name in ("same", "edited"):
        publish_with_manifest(tmp_path / name, a={"difficulty": "easy"}, b={"difficulty": "easy"})
        manage("catalog", "add", f"{name}@1", "--from", tmp_path / name)
    (manifest := tmp_path / "edited/manifest.jsonl").write_text(manifest.read_text().replace("easy", "hard", 1))
    first, second = manage("catalog", "sync", "same", "edited").splitlines()
    assert first.startswith("edited@1: DRIFT: 1 task with other metadata (a).") and "No change" in second
    manage("catalog", "accept", "edited@1")
    assert Dataset.objects.get(slug="edited").tasks.get(name="a").metadata["difficulty"] == "hard"


def test_a_new_split_does_not_overwrite_a_maintainers_subset(manage, maintainer, tmp_path):
    publish_with_manifest(tmp_path / "tasks", a={}, b={}, c={})
    manage("catalog", "add", "splits@1", "--from", tmp_path / "tasks")
    mine = Dataset.objects.get(slug="splits").subsets.create(name="hard", task_names=["a"])
    for number, task in enumerate("bc"):
        rows = ({"name": name, "split": "hard" if name == task else ""} for name in "abc")
        (tmp_path / "tasks/manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
        manage("catalog", "sync", "splits")
        page = maintainer.browser.get(f"/admin/catalog/drift/{Drift.objects.get().pk}/change/")
        assert "in a split of that name: hard." in page.text, number
        Form(page).send({"accept": "1"})
        mine.refresh_from_db()
        assert mine.task_names == ["a"] and not Drift.objects.exists()
