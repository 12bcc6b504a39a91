import pytest

from boards.leaderboard.featured import feature
from boards.models import Board
from catalog.changes import changing_catalog
from catalog.models import Dataset, Subset
from tests.jobs import SHELL_BASICS, JobFiles


def delete_shell_basics():
    with changing_catalog():
        Dataset.objects.get(slug="shell-basics").delete()


def test_entries_follow_their_dataset_out_of_the_catalog_and_back(manage, owner, visitor):
    entry = owner.entry("full-mirror")
    feature(entry.board)
    delete_shell_basics()
    entry.refresh_from_db()
    unreviewed = entry.board
    assert (unreviewed.is_known, unreviewed.is_featured, entry.rank) == (False, False, 1)
    assert visitor.get("/boards/shell-basics/").url == unreviewed.get_absolute_url()
    assert visitor.get("/boards/shell-basics--first-5/").status_code == 404

    manage("catalog", "load", SHELL_BASICS)
    assert visitor.get(f"{unreviewed.get_absolute_url()}tasks/?page=1").url == "/boards/shell-basics/tasks/?page=1"
    assert visitor.get(f"{unreviewed.get_absolute_url()}likeness/").url == "/boards/shell-basics/"
    assert visitor.get(f"/api/v1/boards/{unreviewed.slug}/entries").json()["results"][0]["id"] == entry.pk
    assert not Board.objects.public().filter(dataset=None).exists()


@pytest.mark.parametrize("job", ["checksum-differs", "imitation", "subset-by-name", "full-no-version", "two-datasets"])
def test_the_order_of_upload_and_catalog_change_makes_no_difference(manage, owner, job):
    response = owner.upload(job).json()
    delete_shell_basics()
    assert owner.api.get(f"/api/v1/jobs/{response['job']['id']}").json() != response
    manage("catalog", "load", SHELL_BASICS)
    assert owner.api.get(f"/api/v1/jobs/{response['job']['id']}").json() == response


def test_a_renamed_subset_keeps_its_links_and_its_place_on_the_home_page(visitor):
    feature(Board.objects.get(slug="shell-basics--first-5"))
    with changing_catalog():
        Subset.objects.filter(name="first-5").update(name="five")
    assert visitor.get("/boards/shell-basics--first-5/").url == "/boards/shell-basics--five/"
    assert Board.objects.featured().last().slug == "shell-basics--five"


def test_a_lookalikes_page_goes_task_by_task(owner, visitor):
    page = visitor.get(f"{owner.entry('imitation').board.get_absolute_url()}likeness/")
    counts = dict(page.context["counts"])
    assert counts["changed"] > 0 and counts["identical"] + counts["changed"] == 24
    assert page.context["page"][0][1] == "changed" and "autocrlf" not in page.text


def test_the_line_ending_hint_shows_where_every_digest_differs_on_the_known_commit(owner, visitor):
    job = JobFiles.load()
    with changing_catalog():
        releases = Dataset.objects.get(slug="shell-basics").releases
        releases.update(git_commit_id=job.lock["trials"][0]["task"]["git_commit_id"])
    for lock in (*job.lock["trials"], *map(job.trial_lock, range(24))):
        lock["task"]["digest"] = "sha256:" + lock["task"]["digest"][:6:-1]
    assert "core.autocrlf" in visitor.get(f"{owner.entry(job).board.get_absolute_url()}likeness/").text
