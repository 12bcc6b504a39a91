from datetime import timedelta

import pytest
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from boards.models import Board
from boards.tasks import resume_dropped_work
from catalog.models import CatalogRun, Dataset, Release
from tests.jobs import zip_of

IMPORT = "/admin/catalog/catalogrun/add/"


@pytest.fixture
def dataset(db):
    return Dataset.objects.get(slug="shell-basics")


def test_a_maintainer_can_open_every_list_and_form_of_the_catalog(maintainer):
    for model in (model for model in admin.site._registry if model._meta.app_label in ("catalog", "boards")):
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert maintainer.browser.get(reverse(f"{name}_changelist"), {"q": "a"}).status_code == 200
        if row := model.objects.first():
            for page in ("change", "history"):
                assert maintainer.browser.get(reverse(f"{name}_{page}", args=[row.pk])).status_code == 200
    assert maintainer.browser.get("/admin/hbench_site/user/").status_code == 403


def test_a_new_title_shows_on_the_board_and_the_quick_set_needs_ten(maintainer, visitor, dataset):
    url, form = f"/admin/catalog/dataset/{dataset.pk}/change/", {"title": "Renamed"}
    assert "exactly 10" in maintainer.browser.post(url, form | {"quick_fixed": "to-csv"}).text
    maintainer.browser.post(url, form | {"quick_fixed": "\n".join(dataset.quick_fixed)})
    assert "Renamed" in visitor.get("/boards/shell-basics/").text
    assert "keeper" in maintainer.browser.get(f"/admin/catalog/dataset/{dataset.pk}/history/").text


def test_other_repositories_must_be_addresses(maintainer, dataset):
    url, form = f"/admin/catalog/dataset/{dataset.pk}/change/", {"title": "A", "other_repositories": "org/tasks"}
    assert "org/tasks is no repository" in maintainer.browser.post(url, form).text
    assert maintainer.browser.post(url, form | {"other_repositories": "git@a.example.org:b/c"}).status_code == 302


def test_featured_boards_are_in_the_maintainers_order(maintainer, visitor):
    board = Board.objects.get(slug="shell-basics--first-5")
    maintainer.browser.post(f"/admin/boards/board/{board.pk}/change/", {"featured_order": 0})
    assert visitor.get("/").context["empty"][0] == board


def test_an_uploaded_zip_is_imported_in_the_maintainers_name(maintainer, examples):
    files = (path for path in (examples / "contest-2.0").rglob("*") if path.is_file())
    packed = zip_of((str(path.relative_to(examples)), path.read_bytes()) for path in files)
    form = {"ref": "contest@2.0", "file": SimpleUploadedFile("download (1)", packed)}
    assert "with 10 tasks" in maintainer.browser.post(IMPORT, form, follow=True).text
    release = Release.objects.get(name="contest")
    assert (release.registry, release.dataset.history.get().history_user) == ("", maintainer.user)


def test_a_failed_import_says_why(maintainer, tmp_path):
    page = maintainer.browser.post(IMPORT, {"ref": "a@1", "source": tmp_path / "gone"}, follow=True)
    assert "Nothing was changed" in page.text and "no such file" in page.text


def test_sync_is_an_admin_action(maintainer, dataset, examples):
    dataset.releases.filter(version="1.0").update(registry=examples / "shell-basics-1.0")
    form = {"action": "sync", "_selected_action": dataset.pk}
    assert "Confirmed 24 digests" in maintainer.browser.post("/admin/catalog/dataset/", form, follow=True).text


def test_a_run_shows_its_progress_and_fails_if_its_worker_dies(maintainer):
    long_ago = timezone.now() - timedelta(hours=1)
    run = CatalogRun.objects.create(arguments={}, state="running", n_done=3, n_total=9, alive_at=long_ago)
    assert 'max="9" value="3"' in maintainer.browser.get(run.get_absolute_url()).text
    resume_dropped_work()
    assert "Its worker stopped" in maintainer.browser.get(run.get_absolute_url()).text


def test_deleting_a_dataset_lists_its_reviews(maintainer):
    page = maintainer.browser.get(f"/admin/catalog/dataset/{Dataset.objects.get(slug='terminal-bench-2').pk}/delete/")
    for words in (
        "1 version of its checklist review",
        "89 tasks",
        "The release terminal-bench@2.0",
        "on the home page",
    ):
        assert words in page.text


def test_an_uploaded_zip_goes_by_its_own_name(maintainer, settings):
    maintainer.browser.post(
        IMPORT, {"ref": "one@1", "file": SimpleUploadedFile("fix.zip", zip_of([("task.toml", b"")]))}
    )
    assert Dataset.objects.get(slug="one").tasks.get().name == "fix"
    for content in (zip_of([("a/task.toml", b"[")]), b"PK", b"PAR1", b"\x1f\x8b", b"{", b"[dataset]\n["):
        form = {"ref": "two@1", "file": SimpleUploadedFile("bad.zip", content)}
        report = maintainer.browser.post(IMPORT, form, follow=True).context["run"].report
        assert (
            report.startswith(("Nothing was changed. bad.zip: ", "Nothing was changed. dataset.toml: "))
            and "tmp" not in report
        )


def test_a_name_with_a_space_is_refused(maintainer):
    assert "Write it as my-tasks@1" in maintainer.browser.post(IMPORT, {"ref": "my tasks @ 1", "source": "x"}).text
