import pytest

from boards.models import Board, Job
from catalog.models import Dataset, Release, Subset, Task
from tests.forms import Form
from tests.jobs import run_of

BOARDS = "/admin/boards/board/"


def admin_url(row):
    return f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"


@pytest.mark.parametrize("model", [Dataset, Release, Subset, Task, Board])
def test_a_fresh_form_saves_without_a_conflict(maintainer, model):
    Dataset.objects.update(description=" Two\nlines\r\nor three. ")
    for row in (model.objects.first(), model.objects.last()):
        assert "was changed successfully" in Form(maintainer.browser.get(admin_url(row))).send().text


def test_a_stale_dataset_form_keeps_both_maintainers_changes(maintainer):
    dataset = Dataset.objects.get(slug="shell-basics")
    first, stale = (Form(maintainer.browser.get(admin_url(dataset))) for _ in range(2))
    first.send({"known_issues": "One task leaks.", "is_unbounded": "on", "lowest_reward": "", "highest_reward": ""})
    refused = stale.send({"title": "Renamed"})
    assert "Changed since you opened this page" in refused.text and "Known issues" in refused.text
    Form(refused).send()
    dataset.refresh_from_db()
    assert (dataset.title, dataset.known_issues, dataset.reward_range) == ("Renamed", "One task leaks.", None)


def test_a_stale_job_form_does_not_wipe_a_note(owner):
    job = owner.entry("full-mirror").job
    stale = Form(owner.browser.get(f"/jobs/{job.public_id}/edit/"))
    owner.change(job, note="From the API.")
    Form(stale.send({"display_name": "Mine"})).send()
    assert Job.objects.values_list("display_name", "note").get() == ("Mine", "From the API.")


@pytest.fixture
def stale_list(maintainer):
    """The list from before another maintainer featured Shell Basics, and the name of each board's field."""
    form = Form(maintainer.browser.get(BOARDS))
    Board.objects.filter(slug="shell-basics").update(featured_order=77)
    names = {int(value[0]): name[:-2] + "featured_order" for name, value in form.fields.items() if name.endswith("-id")}
    return form, {board.slug: names[board.pk] for board in Board.objects.filter(pk__in=names)}


def order(slug):
    return Board.objects.get(slug=slug).featured_order


def test_untouched_rows_of_the_boards_list_stay(stale_list):
    form, fields = stale_list
    page = form.send({fields["shell-basics--first-5"]: "9", "_save": "Save"})
    assert (order("shell-basics"), order("shell-basics--first-5")) == (77, 9)
    assert "was changed since you opened the list" in page.text


def test_a_row_that_both_changed_is_a_conflict(stale_list):
    form, fields = stale_list
    page = form.send({fields["shell-basics"]: "9", "_save": "Save"})
    assert order("shell-basics") == 77 and "It was changed to “77”" in page.text
    Form(page).send({"_save": "Save"})
    assert order("shell-basics") == 9


def test_a_form_that_its_address_fills_in_is_not_stale(maintainer):
    dataset = Dataset.objects.get(slug="shell-basics")
    form = Form(maintainer.browser.get(f"/admin/catalog/subset/add/?dataset={dataset.pk}&name=two"))
    assert "was added successfully" in form.send({"task_names": "to-csv upper-case"}).text
    assert dataset.subsets.get(name="two").task_names == ["to-csv", "upper-case"]


def test_saving_rules_says_how_many_entries_they_unranked(maintainer, owner):
    owner.entry(run_of("x/a")), owner.entry(run_of("x/b")), owner.entry(run_of("x/c"), "?draft=true")
    url = f"/admin/catalog/dataset/{Dataset.objects.get(slug='shell-basics').pk}/change/"
    assert "2 entries became unranked." in Form(maintainer.browser.get(url)).send({"min_attempts": 2}).text
    assert "2 entries became ranked." in Form(maintainer.browser.get(url)).send({"min_attempts": 1}).text


def test_a_small_dataset_cannot_have_a_quick_set(maintainer):
    dataset = Dataset.objects.create(slug="small", title="Small")
    names = [dataset.tasks.create(name=f"task-{number}").name for number in range(19)]
    form = Form(maintainer.browser.get(f"/admin/catalog/dataset/{dataset.pk}/change/"))
    assert "at least 20 tasks, and this one has 19" in form.send({"quick_fixed": " ".join(names[:10])}).text


def test_a_refused_review_names_its_faulty_items(maintainer):
    form = Form(maintainer.browser.get("/datasets/shell-basics/checklist/edit/"))
    page = form.send({"save": "confirmed", "T.1-answer": "yes", "T.1-reason": "Seen."}).text
    assert '<a href="#id_T.1-source">T.1 source</a>' in page and '">the ways of grading</a>' in page
