import pytest

from boards.models import Board, Job
from catalog.models import Dataset, Release
from tests.forms import Form

BOARDS = "/admin/boards/board/"


def admin_url(row):
    return f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"


@pytest.mark.parametrize("model", [Dataset, Release, Board])
def test_a_fresh_form_saves_without_a_conflict(maintainer, model):
    Dataset.objects.update(other_repositories=" a.example/b\nc.example/d\r\ne.example/f ")
    for row in (model.objects.first(), model.objects.last()):
        assert "was changed successfully" in Form(maintainer.browser.get(admin_url(row))).send().text


def test_a_stale_dataset_form_keeps_both_maintainers_changes(maintainer):
    dataset = Dataset.objects.get(slug="shell-basics")
    first, stale = (Form(maintainer.browser.get(admin_url(dataset))) for _ in range(2))
    first.send({"curator": "keeper"})
    refused = stale.send({"title": "Renamed"})
    assert "Changed since you opened this page" in refused.text and "this page: Curator" in refused.text
    Form(refused).send()
    dataset.refresh_from_db()
    assert (dataset.title, dataset.curator) == ("Renamed", maintainer.user)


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


def test_a_small_dataset_cannot_have_a_quick_set(maintainer):
    dataset = Dataset.objects.create(slug="small", title="Small")
    names = [dataset.tasks.create(name=f"task-{number}").name for number in range(19)]
    form = Form(maintainer.browser.get(f"/admin/catalog/dataset/{dataset.pk}/change/"))
    assert "at least 20 tasks, and this one has 19" in form.send({"quick_fixed": " ".join(names[:10])}).text


def test_a_refused_review_names_its_faulty_items(maintainer):
    form = Form(maintainer.browser.get("/datasets/shell-basics/checklist/edit/"))
    page = form.send({"save": "confirmed", "T.1-answer": "yes", "T.1-reason": "Seen."}).text
    assert '<a href="#id_T.1-source">T.1 source</a>' in page and '">the ways of grading</a>' in page
