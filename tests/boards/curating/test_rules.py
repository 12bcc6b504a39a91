import pytest

from boards.models import Action, Decision, Job
from boards.moderation.decisions import decide
from boards.moderation.subjects import Subject
from catalog.models import Dataset, Edit
from tests.conftest import codes
from tests.curating import CURATE, change_rules, confirm, listed, send
from tests.forms import Form
from tests.jobs import run_of
from tests.pools import FIRST_HALF, SECOND_HALF, part, pooled

pytestmark = pytest.mark.usefixtures("dataset")


def min_attempts():
    return Dataset.objects.get(slug="shell-basics").min_attempts


def test_the_preview_lists_what_it_would_unrank_and_saves_nothing(owner, other):
    own, theirs = owner.entry(run_of("x/a")), other.entry(run_of("x/b"))
    pool = pooled(other, part(1, FIRST_HALF), part(2, SECOND_HALF))
    pooled(other, part(3, model="x/twice"), part(4, model="x/twice"), pool="twice")
    preview = send(owner, "rules/", min_attempts=2)
    assert listed(preview) == {"unrank": {own.pk: True, theirs.pk: False, pool.pk: False}}
    assert "would unrank 3 entries, 1 of them the curator" in preview.text
    assert (min_attempts(), codes(theirs), Edit.objects.count(), Decision.objects.count()) == (1, [], 0, 0)
    assert "It unranked 3 entries." in confirm(preview, reason="Less noise.").text
    assert codes(pool) == ["too-few-attempts"]
    assert listed(send(owner, "rules/", min_attempts=1)).keys() == {"rank"}


def test_nothing_tells_of_entries_that_the_curator_cannot_see(owner, other, maintainer):
    alone = send(owner, "rules/", min_attempts=2)
    draft = other.entry(run_of("x/draft"), "?draft=true")
    other.change(other.entry(run_of("x/withdrawn")).job, state="withdrawn")
    decide(subject=Subject(job=other.entry(run_of("x/hidden")).job), action="hide", reason="No.", by=maintainer.user)
    pooled(other, part(1))
    other.change(Job.objects.get(pool="week"), state="withdrawn")
    assert Form(send(owner, "rules/", min_attempts=2)).fields["seen"] == Form(alone).fields["seen"]
    own = owner.entry(run_of("x/own"), "?draft=true")
    preview = send(owner, "rules/", min_attempts=2)
    assert listed(preview) == {"unrank": {own.pk: True}}
    confirm(preview, reason="Less noise.")
    assert (Decision.objects.first().change, codes(draft)) == ("Fewest attempts: 1 → 2", ["too-few-attempts"])


def test_it_needs_a_reason_and_the_preview_of_this_very_change(owner, other):
    preview = send(owner, "rules/", min_attempts=2)
    assert "This field is required" in confirm(preview, reason=" ").text
    assert "differs from the last preview" in confirm(preview, reason="Why.", min_attempts=3).text
    other.entry(run_of("x/late"))
    again = confirm(preview, reason="Why.")
    assert "would unrank 1 entry" in again.text and min_attempts() == 1
    confirm(again)
    assert (min_attempts(), Decision.objects.get().reason) == (2, "Why.")


def test_it_is_refused_if_the_rules_have_changed_meanwhile(owner, maintainer):
    preview = send(owner, "rules/", min_attempts=2)
    change_rules(maintainer, highest_reward=5)
    refused = confirm(preview, reason="Why.")
    assert "Changed since you opened this page: Highest reward" in refused.text and min_attempts() == 1
    confirm(confirm(refused))
    assert (min_attempts(), Dataset.objects.get(slug="shell-basics").reward_range) == (2, [0, 5])


def test_unchanged_rules_are_not_logged(owner):
    assert "Nothing was changed" in send(owner, "rules/").text and not Decision.objects.exists()


def test_the_log_tells_a_curator_from_a_maintainer(team, colleague, maintainer, visitor):
    Dataset.objects.update(curator=team)
    change_rules(colleague, trajectories_required="on")
    change_rules(maintainer, max_timeout_multiplier=1.5)
    log = visitor.get("/moderation/").text
    assert "lab, as its curator," in log and "colleague" not in log and "keeper on" in log
    assert "Trajectories required: no → yes" in log and "Largest timeout multiplier: 1 → 1.5" in log
    team.delete()
    log = visitor.get("/moderation/").text
    assert "Its curator at the time" in log and "former maintainer" not in log


def test_the_line_is_no_notice_and_cannot_be_reversed(owner, maintainer, visitor):
    entry = owner.entry(run_of("x/a"))
    change_rules(owner, max_timeout_multiplier=2)
    line = Decision.objects.get(action=Action.RULES)
    for url in ("/boards/shell-basics/", "/datasets/shell-basics/", entry.job.get_absolute_url()):
        assert line.reason not in visitor.get(url).text
    assert "Reverse this" not in maintainer.browser.get(line.get_absolute_url()).text
    assert maintainer.browser.post(f"/moderation/{line.pk}/undo/", {"reason": "No."}).status_code == 404


def test_the_admin_cannot_change_them_past_the_log(owner, maintainer, dataset):
    change_rules(owner, min_attempts=2)
    url, form = f"/admin/catalog/dataset/{dataset.pk}/", {"title": "A", "min_attempts": 5}
    assert maintainer.browser.post(f"{url}change/", form).status_code == 302
    assert maintainer.browser.post(f"{url}history/{dataset.history.last().pk}/", form).status_code == 405
    assert min_attempts() == 2


def test_previews_are_rate_limited(owner, settings):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {"edits": 1}
    form = Form(owner.browser.get(f"{CURATE}rules/"))
    assert [form.send({"min_attempts": 2}).status_code for _ in range(2)] == [200, 429]
