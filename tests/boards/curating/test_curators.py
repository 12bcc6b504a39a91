"""Who curates, the description, and the history."""

import re

import pytest
from django.core.management import CommandError

from boards.models import Decision
from catalog.models import Dataset
from hbench_site.models import Membership
from hbench_site.teams.members import delete_account, set_role
from tests.curating import CURATE, HISTORY, change_rules, confirm, removal, send, sheet
from tests.forms import Form
from tests.jobs import SHELL_BASICS
from tests.registries.publishing import example_tasks

pytestmark = pytest.mark.usefixtures("dataset")


def status(account, url=CURATE):
    return account.browser.get(url).status_code


def test_the_description_shows_at_once_but_the_title_stays(owner, visitor, dataset):
    visitor.get("/boards/shell-basics/")
    assert "valid URL" in send(owner, homepage="javascript:alert(1)").text
    send(owner, known_issues="One <b>leaks</b>.", leaderboard="https://example.org/top", title="Mine")
    page = visitor.get("/boards/shell-basics/").text
    assert "One &lt;b&gt;leaks" in page and "https://example.org/top" in page and dataset.title in page
    assert "Curated by" in visitor.get(dataset.get_absolute_url()).text
    assert visitor.get("/api/v1/datasets/shell-basics").json()["curator"] == "owner"
    assert visitor.get("/api/v1/datasets/humanevalfix").json()["curator"] is None


def test_a_stale_description_keeps_both_changes(owner, maintainer, dataset):
    stale = Form(owner.browser.get(CURATE))
    send(maintainer, known_issues="Flaky.")
    confirm(stale.send({"description": "New."}))
    dataset.refresh_from_db()
    assert (dataset.description, dataset.known_issues) == ("New.", "Flaky.")


def test_a_curator_has_no_other_power(owner, dataset):
    page = owner.browser.get(dataset.get_absolute_url()).text
    assert "/proposals/new/?follows=shell-basics" in page and "Feature on" not in page
    others = ("/datasets/humanevalfix/curate/", "/datasets/shell-basics/checklist/edit/", "/moderation/decide/")
    assert {status(owner, url) for url in others} == {403}


def test_a_team_curates_while_one_is_its_member(owner, colleague, other, team):
    assert "valid choice" in send(owner, "hand-over/", team="other").text and status(colleague) == 403
    send(owner, "hand-over/", team="lab")
    Membership.objects.create(team=team, user=other.user)
    assert (status(colleague), status(other), status(owner, f"{CURATE}hand-over/")) == (200, 403, 403)
    form = Form(colleague.browser.get(CURATE))
    colleague.user.memberships.all().delete()
    assert form.send({"description": "Late."}).status_code == 403


def test_suspension_and_hiding_stop_it(owner, colleague, team, maintainer, visitor):
    Dataset.objects.update(curator=team)
    Decision.objects.create(action="suspend", account=colleague.user)
    assert (status(owner), status(colleague)) == (200, 403)
    Decision.objects.update(account=team)
    assert (status(owner), status(colleague)) == (403, 403)
    Decision.objects.update(action="hide", account=None, dataset_key="shell-basics")
    assert "until it is restored" in owner.browser.get(CURATE).text
    assert (status(maintainer), visitor.get(HISTORY).status_code) == (200, 404)


def test_a_maintainer_sets_and_removes_the_curator_by_name(maintainer, team, visitor, dataset):
    def set_curator(name):
        page = Form(maintainer.browser.get(f"/admin/catalog/dataset/{dataset.pk}/change/")).send({"curator": name})
        dataset.refresh_from_db()
        return page.text

    assert "No active account or team" in set_curator("nobody")
    set_curator("LAB")
    assert dataset.curator == team
    set_curator("")
    assert dataset.curator is None and visitor.get(HISTORY).text.count("keeper, as a maintainer") == 2


def test_the_history_names_no_member_to_outsiders_and_no_deleted_account(owner, colleague, team, visitor, maintainer):
    send(owner, description="Mine.")
    send(owner, "hand-over/", team="lab")
    send(colleague, description="Ours.")
    assert "(colleague)" in owner.browser.get(HISTORY).text
    page = visitor.get(HISTORY).text
    assert "lab, as its curator" in page and "owner, as its curator" in page and "colleague" not in page
    set_role(team, colleague.user, is_owner=True)
    delete_account(owner.user)
    page = visitor.get(HISTORY).text
    assert "A former curator" in page and "a deleted account" in page and not re.search(r"[>/ ]owner", page)
    assert ">lab</a> curates this dataset" in visitor.get("/boards/shell-basics/").text
    dataset = Dataset.objects.get(slug="shell-basics")
    url = f"/admin/catalog/dataset/{dataset.pk}/history/"
    assert {status(maintainer, f"{url}{old.pk}/") for old in dataset.history.all()} | {status(maintainer, url)} == {200}


def test_a_maintainer_can_hide_the_values_of_an_edit(owner, maintainer, visitor, dataset):
    send(owner, known_issues="A private address.")
    url = f"{HISTORY}{dataset.edits.get().pk}"
    assert "A private address." in maintainer.browser.post(f"{url}/hide/", {"hide": ""}, follow=True).text
    assert "A private address." not in visitor.get(HISTORY).text and visitor.get(f"{url}.csv").status_code == 404
    maintainer.browser.post(f"{url}/hide/", {"show": ""})
    assert "A private address." in visitor.get(HISTORY).text


def test_load_and_setup_undo_nothing_unasked(owner, manage, visitor, dataset):
    manage("catalog", "load", SHELL_BASICS)
    send(owner, description="Ours.")
    change_rules(owner, min_attempts=2)
    manage("setup")
    with pytest.raises(CommandError, match=r"owner curates .* would replace: Description\."):
        manage("catalog", "load", SHELL_BASICS)
    dataset.refresh_from_db()
    assert (dataset.description, dataset.min_attempts) == ("Ours.", 2)
    manage("catalog", "load", "--overwrite", SHELL_BASICS)
    dataset.refresh_from_db()
    assert dataset.description != "Ours." and dataset.curator == owner.user
    assert "Loaded from a catalog file" in visitor.get(HISTORY).text


def test_a_sync_and_an_accepted_move_keep_what_was_edited(owner, manage, tmp_path, dataset):
    source = example_tasks(tmp_path) / "shell-basics-1.0"
    dataset.releases.exclude(version="1.0").delete()
    dataset.releases.update(registry=source)
    (source / "manifest.jsonl").write_text('{"name": "to-csv", "topic": "text"}')
    manage("catalog", "sync", "shell-basics")
    confirm(send(owner, "subset/", name="train", task_names="to-csv"))
    confirm(removal(owner, "train"))
    confirm(sheet(owner, "task,difficulty,topic\nto-csv,fiendish,"))
    assert "DRIFT" not in manage("catalog", "sync", "shell-basics")
    next(source.rglob("upper-case/instruction.md")).write_text("Changed.")
    assert "DRIFT" in manage("catalog", "sync", "shell-basics")
    manage("catalog", "accept", "shell-basics@1.0")
    dataset.refresh_from_db()
    metadata = dataset.tasks.get(name="to-csv").metadata
    assert (metadata["difficulty"], metadata["split"], "topic" in metadata) == ("fiendish", "train", False)
    assert dataset.curator == owner.user and not dataset.subsets.filter(name="train")


def test_a_key_in_a_description_is_hidden_and_so_can_a_reason_on_the_log_be(owner, maintainer, visitor, dataset):
    send(owner, description="Use sk-ant-api03-" + "Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 3 + "abcdefghijklAA")
    assert "Use [REDACTED]" in visitor.get("/datasets/shell-basics/").text
    confirm(send(owner, "rules/", min_attempts=2), reason="Private words.")
    for form, is_shown in (({"hide": ""}, False), ({}, True)):
        maintainer.browser.post(f"{HISTORY}{dataset.edits.first().pk}/hide/", form)
        assert ("Private words." in visitor.get("/moderation/").text) == is_shown


def test_a_value_of_another_kind_is_a_change(owner, dataset):
    for value in ("1.0", "1", "true"):
        send(owner, f"task/?name={dataset.tasks.first()}", metadata=f'{{"v": {value}}}')
    assert dataset.edits.count() == 3
