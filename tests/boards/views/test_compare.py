from collections import Counter

import pytest

from tests.conftest import body
from tests.jobs import TASKS, JobFiles, run_of
from tests.odd_jobs import edited

API = "/api/v1/compare"


def compare(client, *entries, path="/compare/"):
    return client.get(path, {"entry": [entry.pk for entry in entries]})


def four_attempts(model, passes):
    """`passes` gives how many of a task's four attempts pass."""
    job, tried = JobFiles.load("full-large").renew().set_model(model), Counter()

    def reward(task):
        tried[task] += 1
        return int(tried[task] <= passes(task))

    return job.set_rewards(reward)


def test_two_entries_side_by_side(owner, visitor):
    first = owner.entry(run_of("x/a", lambda task: task in TASKS[:8]))
    second = owner.entry(run_of("x/b", lambda task: task in TASKS[2:20]).set_everywhere("agent.kwargs.effort", "high"))
    response = compare(visitor, first, second)
    comparison = response.context["comparison"]
    [pair] = comparison.pairs
    assert (pair.higher.entry, pair.difference.mean, pair.verdict) == (second, pytest.approx(-10 / 24), "b-ahead")
    assert [task for task, _ in response.context["rows"]] == [*TASKS[:2], *TASKS[8:20]]
    assert comparison.n_solved_alone == [2, 12]
    assert comparison.differing_settings == [
        ("agent.kwargs.effort", [[], ["high"]]),
        ("agent.model_name", [["x/a"], ["x/b"]]),
    ]
    assert comparison.sides[0].usage["counted_cost"].value == pytest.approx(first.cost_usd / 24)
    assert second.trials.get(task=TASKS[8]).get_absolute_url() in body(response)


def test_across_task_sets_only_common_tasks_count(owner, visitor):
    full = owner.entry(run_of("x/a", lambda task: task in TASKS[:4]))
    response = compare(visitor, full, owner.entry(run_of("x/b").keep_tasks(TASKS[2:6])))
    assert [side.score for side in response.context["comparison"].sides] == [0.5, 1]
    assert "4 tasks in common" in body(response)


def test_what_cannot_be_compared_is_refused_with_the_reason(owner, visitor):
    known = owner.entry(run_of("x/a").keep_tasks(TASKS[:2]))
    refusals = {
        "no task with the same digest": [owner.entry(edited(run_of("x/c"), TASKS))],
        "no task in common": [owner.entry(run_of("x/b").keep_tasks(TASKS[2:4]))],
        "you chose 6": [owner.entry(run_of(f"x/{i}").keep_tasks(TASKS[:2])) for i in range(5)],
    }
    for reason, others in refusals.items():
        response = compare(visitor, known, *others)
        assert response.status_code == 400 and reason in body(response)
        response = compare(visitor, known, *others, path=API)
        assert (response.status_code, response.json()["code"]) == (400, "incomparable") and reason in response.text
    assert visitor.get("/compare/", {"entry": "x"}).status_code == 404


def test_one_entry_is_offered_others_of_its_dataset_and_its_agent_on_a_copy(owner, visitor):
    full, part = owner.entry(run_of("x/a")), owner.entry(run_of("x/b").keep_tasks(TASKS[:2]))
    copy = owner.entry("imitation")
    assert compare(visitor, full).context["offers"] == [(part.board, [part]), (copy.board, [copy])]


def test_the_board_and_compare_say_the_same_of_a_pair(owner, visitor):
    leader, close, *_ = (owner.entry(run_of(f"x/{n}", TASKS[:n].__contains__)) for n in (24, 19, 1, 2, 3))
    sentence = "ahead in this pair, but not beyond chance among 5 entries"
    assert "1 other entry cannot be told from it" in body(visitor.get("/boards/shell-basics/"))
    assert f"B is {sentence}" in body(compare(visitor, close, leader))
    [pair] = compare(visitor, leader, close, path=API).json()["pairs"]
    assert (pair["verdict"], pair["caveat"]) == ("a-ahead", sentence)
    assert visitor.get(f"/api/v1/entries/{close.pk}").json()["ties_leader"]


def test_repeated_attempts_show_a_drop_on_these_very_tasks(owner, visitor):
    old = owner.entry(four_attempts("x/old", lambda task: 4))
    new = owner.entry(four_attempts("x/new", lambda task: {TASKS[5]: 0, TASKS[1]: 1, TASKS[3]: 1}.get(task, 4)))
    [pair] = compare(visitor, new, old, path=API).json()["pairs"]
    assert (pair["a"], pair["b"], pair["difference"]) == (new.pk, old.pk, pytest.approx(-2.5 / 24))
    assert (pair["verdict"], pair["same_tasks_verdict"]) == ("unclear", "b-ahead")
    assert pair["interval"][0] < 0 < pair["interval"][1] and pair["tasks"] == [TASKS[5], TASKS[1], TASKS[3]]
    page = body(compare(visitor, new, old))
    assert page.index("cannot be told apart") < page.index("these very tasks") < page.index("B is ahead")
    assert all(trial.get_absolute_url() in page for each in (old, new) for trial in each.trials.filter(task=TASKS[1]))


def test_different_datasets_are_compared_on_identical_digests(owner, visitor):
    known = owner.entry(run_of("x/a", TASKS[:6].__contains__))
    next_version = owner.entry(edited(run_of("x/a", TASKS[:7].__contains__), TASKS[:4]))
    found = compare(visitor, known, next_version, path=API).json()
    assert (found["n_tasks"], found["crosses_datasets"], found["pairs"][0]["gaps"]) == (20, True, {TASKS[6]: -1})
    page = body(compare(visitor, known, next_version))
    assert "20 tasks with identical digests" in page and "4 of A's and 4 of B's" in page and "unreviewed" in page


def test_a_task_goes_by_its_digest_under_any_name(owner, visitor):
    known, copy = owner.entry(run_of("x/a")), edited(run_of("x/a", lambda task: task != TASKS[1]), TASKS[:1])
    renamed = {path: data.replace(TASKS[1].encode(), b"renamed") for path, data in copy.encoded().items()}
    copy = owner.entry(JobFiles(renamed))
    assert compare(visitor, known, copy, path=API).json()["pairs"][0]["gaps"] == {TASKS[1]: 1}
    assert copy.trials.get(task="renamed").get_absolute_url() in body(compare(visitor, known, copy))


def test_only_its_owner_can_compare_a_draft(owner, other, visitor):
    pair = owner.entry(run_of("x/a")), owner.entry(run_of("x/b"), "?draft=true")
    statuses = [compare(client, *pair, path=API).status_code for client in (visitor, other.api, owner.api)]
    assert statuses == [404, 404, 200]


def test_the_others_are_compared_when_a_ticked_entry_is_withdrawn(owner, visitor):
    entries = [owner.entry(run_of(f"x/{n}")) for n in range(3)]
    owner.change(entries[1].job, state="withdrawn")
    page, api = (visitor.get(url, {"entry": [each.pk for each in entries]}) for url in ("/compare/", "/api/v1/compare"))
    assert [side.entry for side in page.context["comparison"].sides] == entries[::2]
    assert "1 of the entries that you chose is not public" in page.text and api.status_code == 404


def test_an_entry_can_be_removed_also_from_too_many(owner, visitor):
    entries = [owner.entry(run_of(f"x/{n}").keep_tasks(TASKS[:2])) for n in range(6)]
    for chosen in (entries, entries[:3]):
        rest = "&amp;".join(f"entry={entry.pk}" for entry in chosen[1:])
        assert f'href="?{rest}" aria-label="Remove {chosen[0].full_name}"' in body(compare(visitor, *chosen))


def test_a_cut_list_of_tasks_says_so_at_its_top(owner, visitor, settings):
    entries = owner.entry(run_of("x/a")), owner.entry(run_of("x/b", TASKS[:4].__contains__))
    assert "Here are" not in body(compare(visitor, *entries))
    settings.PAGE_SIZE = 8
    assert "Here are 1 to 8" in body(compare(visitor, *entries))


def test_a_sweep_of_four_tasks_is_too_few_to_tell(owner, visitor):
    entries = [owner.entry(run_of(f"x/{n}", TASKS[:n].__contains__).keep_tasks(TASKS[:4])) for n in (4, 0)]
    assert "Too few tasks to tell." in body(compare(visitor, *entries))
