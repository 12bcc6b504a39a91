import pytest

from boards.leaderboard.lead import lead_sentence
from boards.models import Board, Entry
from tests.audits import cheat
from tests.conftest import body
from tests.jobs import TASKS, run_of


def solving(name, solved, tasks=TASKS):
    return run_of(name, solved.__contains__).keep_tasks(tasks)


def sentence(entry):
    return lead_sentence(Board.objects.get(pk=entry.board_id), lambda each: each.model)


def tagged():
    return [entry.model for entry in Entry.objects.best_first() if entry.ties_leader]


def caveat(visitor, *entries):
    [pair] = visitor.get("/api/v1/compare", {"entry": [entry.pk for entry in entries]}).json()["pairs"]
    return pair["caveat"]


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        ([12], "a is the only ranked entry, with 50.0%."),
        ([24, 2], "a leads with 100.0%, clearly ahead of the rest."),
        ([12, 11, 10], "a leads with 50.0%, but not clearly: 2 other entries cannot be told from it."),
        ([12, 12], "a and b share the lead with 50.0%."),
        (
            [12, 12, 12, 11],
            "a and 2 others share the lead with 50.0%, but not clearly: 1 other entry cannot be told from them.",
        ),
        ([24] * 11 + [0], "a and 10 others share the lead with 100.0%, clearly ahead of the rest."),
    ],
)
def test_one_sentence_says_who_leads(owner, passes, expected):
    entries = [owner.entry(solving(name, TASKS[:n])) for name, n in zip("abcdefghijkl", passes, strict=False)]
    assert sentence(entries[0]) == expected
    assert not any(entry.ties_leader for entry in Entry.objects.filter(rank=1))


def test_two_leaders_of_one_name_are_not_named_twice(owner, other):
    entries = [account.entry(solving("a", TASKS[:12])) for account in (owner, other)]
    assert sentence(entries[0]) == "a and 1 other share the lead with 50.0%."


def test_a_leaders_flags_are_in_the_sentence(owner):
    assert sentence(owner.entry(cheat())).startswith("example/a (2 flagged) is")


def test_too_few_tasks_tag_nothing(owner, visitor):
    best, _, _ = (owner.entry(solving(name, TASKS[:n], TASKS[:4])) for name, n in zip("abc", (4, 3, 0), strict=True))
    assert sentence(best) == "a leads with 100.0%, but 4 tasks are too few to test a lead among 3 entries."
    assert tagged() == [] and "It cannot be told" not in body(visitor.get(best.board.get_absolute_url()))


def test_more_entries_need_more_tasks(owner, visitor):
    best, last = (owner.entry(solving(name, TASKS[:n], TASKS[:6])) for name, n in (("a", 6), ("b", 0)))
    assert sentence(best).endswith("clearly ahead of the rest.") and not caveat(visitor, best, last)
    owner.entry(solving("c", TASKS[:1], TASKS[:6]))
    assert "too few" in sentence(best) and "too few" in caveat(visitor, best, last) and tagged() == []


@pytest.mark.parametrize("order", [1, -1])
def test_an_entry_is_behind_only_if_every_leader_is_ahead(owner, visitor, order):
    """It solves half of one leader's tasks and none of the other's, which makes a noisier gap."""
    jobs = [solving("same", TASKS[:14]), solving("apart", TASKS[10:])]
    same, apart = [owner.entry(job) for job in jobs[::order]][::order]
    third = owner.entry(solving("third", TASKS[:7]))
    assert tagged() == ["third"]
    assert caveat(visitor, third, same) == "ahead in this pair, but another entry of rank 1 is not"
    owner.api.patch(f"/api/v1/jobs/{apart.job.public_id}", {"state": "withdrawn"}, content_type="application/json")
    assert tagged() == [] and not caveat(visitor, third, same)
    assert sentence(same) == "same leads with 58.3%, clearly ahead of the rest."


def test_compare_qualifies_the_lead_of_each_leader(owner, visitor):
    *leaders, close = (owner.entry(solving(name, TASKS[:n])) for name, n in (("a", 24), ("b", 24), ("c", 20)))
    assert {caveat(visitor, leader, close) for leader in leaders} == {
        "ahead in this pair, but not beyond chance among 3 entries"
    }
