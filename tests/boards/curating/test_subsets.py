import pytest

from boards.models import Board
from tests.curating import CURATE, HISTORY, confirm, listed, removal, send
from tests.jobs import JobFiles, run_of

pytestmark = pytest.mark.usefixtures("dataset")
THREE = ["to-csv", "upper-case", "drop-info"]


def featured():
    return list(Board.objects.filter(dataset_key="shell-basics").featured().values_list("slug", flat=True))


def test_pasted_names_make_a_subset_and_its_entries_move(owner, other, visitor):
    entry = other.entry(JobFiles.load().keep_tasks(THREE))
    other.entry(run_of("x/draft").keep_tasks(THREE), "?draft=true")
    preview = send(owner, "subset/", name="three", task_names='\ufeff["to-csv", "upper-case"]\r\n drop-info\r\n')
    assert listed(preview) == {"move": {entry.pk: False}}
    assert visitor.get("/boards/shell-basics--three/").status_code == 404
    assert "It moved 1 entry." in confirm(preview).text
    assert visitor.get(entry.board.get_absolute_url()).url == "/boards/shell-basics--three/"


def test_changing_and_removing_say_what_they_would_move(owner, other, visitor, dataset):
    entry = other.entry("subset-by-name")
    tasks = dataset.subsets.get(name="first-5").task_names
    preview = send(owner, "subset/?name=first-5", task_names=" ".join([*tasks[1:], "to-csv"]))
    assert listed(preview) == listed(removal(owner, "first-5")) == {"move": {entry.pk: False}}
    confirm(preview)
    history = visitor.get(HISTORY).text
    assert f"1 task left: {tasks[0]}" in history and "1 task joined: to-csv" in history
    preview = removal(owner, "first-5")
    assert "would move no entry" in preview.text and dataset.subsets.filter(name="first-5")
    confirm(preview)
    assert not dataset.subsets.filter(name="first-5") and "no subset of that name" in removal(owner, "first-5").text


@pytest.mark.parametrize(
    ("name", "tasks", "words"),
    [
        ("few", "to-csv, to-cvs, nothing", "does not have: nothing, to-cvs"),
        ("full", "to-csv", "kept for the site"),
        ("first-5", "to-csv", "another subset of that name"),
        ("again", "busiest-host count-bytes count-errors count-hosts count-lines", "already has exactly these"),
    ],
)
def test_a_faulty_subset_is_explained(owner, name, tasks, words):
    assert words in send(owner, "subset/", name=name, task_names=tasks).text


def test_a_curator_cannot_alter_a_featured_board(owner, other, maintainer):
    selection = other.entry(JobFiles.load().keep_tasks(THREE)).board
    owner.entry(run_of("x/a").keep_tasks(THREE))
    Board.objects.filter(slug__in=["shell-basics--first-5", selection.slug]).update(featured_order=1)
    before, seen = featured(), removal(maintainer, "first-5").context["preview"]["effects"].fingerprint
    for page in (
        send(owner, "subset/?name=first-5", task_names="to-csv"),
        send(owner, "subset/?name=first-5", name="best"),
        send(owner, "subset/", name="three", task_names=" ".join(THREE)),
        owner.browser.post(f"{CURATE}subset/remove/?name=first-5", {"seen": seen}),
    ):
        assert "Only a maintainer can make this change" in page.text and 'name="seen"' not in page.text
    assert featured() == before and len(before) == 2


@pytest.mark.parametrize("has_entries", [False, True])
def test_a_maintainer_who_removes_a_featured_subset_features_nothing_else(maintainer, owner, has_entries):
    if has_entries:
        owner.entry("subset-by-name")
    Board.objects.filter(slug="shell-basics--first-5").update(featured_order=1)
    preview = removal(maintainer, "first-5")
    assert "featured on the home page" in preview.text
    confirm(preview)
    assert not Board.objects.filter(dataset_key="shell-basics").exclude(featured_order=None)
