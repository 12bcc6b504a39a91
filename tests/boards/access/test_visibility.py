import re

import pytest
from django.contrib.auth.models import AnonymousUser

from boards.models import Action, Board, Entry, Job, Report
from boards.moderation.decisions import decide
from boards.moderation.subjects import Subject
from tests.jobs import ROOT

EVERYONE = {"visitor", "other", "owner", "maintainer"}


@pytest.mark.parametrize(
    ("state", "seen_by"),
    [
        ("public", EVERYONE),
        ("draft", {"owner"}),
        ("withdrawn", {"owner", "maintainer"}),
        ("hidden job", {"owner", "maintainer"}),
        ("hidden dataset", {"owner", "maintainer"}),
    ],
)
def test_every_queryset_agrees_on_who_sees_a_job(owner, other, maintainer, state, seen_by):
    entry = owner.entry("contest-v2", "?draft=true" * (state == "draft"))
    if state == "withdrawn":
        owner.change(entry.job, state=state)
    if state.startswith("hidden"):
        subject = Subject(job=entry.job) if state == "hidden job" else Subject(board=entry.board)
        decide(subject=subject, action=Action.HIDE, reason="Why", by=maintainer.user)
    report = Report.objects.create(job_key=entry.job.public_id)
    users = {"visitor": AnonymousUser(), "other": other.user, "owner": owner.user, "maintainer": maintainer.user}

    def who_sees(row):
        return {name for name, user in users.items() if row in type(row).objects.visible_to(user)}

    assert [who_sees(row) for row in (entry, entry.job, entry.board)] == [seen_by] * 3
    assert who_sees(report) == seen_by & {"maintainer"}
    lists = (Entry.objects.publishable, Entry.objects.public, Entry.objects.scored, Entry.objects.ranked_runs)
    lists += (Job.objects.public, Board.objects.filter(dataset=None).public)
    assert [rows().count() for rows in lists] == [int(state == "public")] * 6
    assert Board.objects.get(pk=entry.board_id).n_entries == int(state == "public")


def test_no_page_or_count_states_the_rule_again():
    folders = ("boards/views", "boards/api", "boards/analysis", "boards/templatetags", "hbench_site")
    sources = {path: path.read_text() for folder in folders for path in (ROOT / folder).rglob("*.py")}
    rule = re.compile(r"section__|NOT_PUBLIC|job__state|is_hidden|hidden_(jobs|datasets)")
    assert len(sources) > 50
    assert [path.name for path, source in sources.items() if rule.search(source)] == []
