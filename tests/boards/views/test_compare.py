import pytest

from tests.conftest import body
from tests.jobs import TASKS, run_of


def compare(client, *entries):
    return client.get("/compare/", {"entry": [entry.pk for entry in entries]})


def test_two_entries_side_by_side(owner, visitor):
    first = owner.entry(run_of("x/a", lambda task: task in TASKS[:8]))
    second = owner.entry(run_of("x/b", lambda task: task in TASKS[2:20]).set_everywhere("agent.kwargs.effort", "high"))
    response = compare(visitor, first, second)
    comparison = response.context["comparison"]
    [(ahead, _, difference)] = comparison.pairs
    assert (ahead.entry, difference.mean, difference.is_clear) == (second, pytest.approx(10 / 24), True)
    assert comparison.solved_by_one == [*((0, task) for task in TASKS[:2]), *((1, task) for task in TASKS[8:20])]
    assert comparison.differing_settings == [
        ("agent.kwargs.effort", [[], ["high"]]),
        ("agent.model_name", [["x/a"], ["x/b"]]),
    ]
    assert comparison.sides[0].usage["cost_usd"].value == pytest.approx(first.cost_usd / 24)
    assert second.trials.get(task=TASKS[8]).get_absolute_url() in body(response)


def test_across_task_sets_only_common_tasks_count(owner, visitor):
    full = owner.entry(run_of("x/a", lambda task: task in TASKS[:4]))
    response = compare(visitor, full, owner.entry(run_of("x/b").keep_tasks(TASKS[2:6])))
    assert [side.score for side in response.context["comparison"].sides] == [0.5, 1]
    assert "4 tasks in common" in body(response)


def test_what_cannot_be_compared_is_refused_with_the_reason(owner, visitor):
    known = owner.entry(run_of("x/a").keep_tasks(TASKS[:2]))
    refusals = {
        "different datasets": [owner.entry("imitation")],
        "no task in common": [owner.entry(run_of("x/b").keep_tasks(TASKS[2:4]))],
        "you chose 6": [owner.entry(run_of(f"x/{i}").keep_tasks(TASKS[:2])) for i in range(5)],
    }
    for reason, others in refusals.items():
        response = compare(visitor, known, *others)
        assert response.status_code == 400 and reason in body(response)
    assert visitor.get("/compare/", {"entry": "x"}).status_code == 404


def test_one_entry_is_offered_others_of_its_dataset(owner, visitor):
    full, part = owner.entry(run_of("x/a")), owner.entry(run_of("x/b").keep_tasks(TASKS[:2]))
    owner.entry("imitation")
    assert compare(visitor, full).context["offers"] == [(part.board, [part])]


def test_an_agent_and_a_model_have_pages_across_boards(owner, visitor):
    entries = [owner.entry(run_of("x/a")), owner.entry(run_of("x/a").keep_tasks(TASKS[:2])), owner.entry("imitation")]
    assert list(visitor.get("/model/", {"name": "x/a"}).context["page"]) == entries[:2]
    assert list(visitor.get("/agent/", {"name": "scripted"}).context["page"]) == entries
    assert visitor.get("/agent/", {"name": "nobody"}).status_code == 404
