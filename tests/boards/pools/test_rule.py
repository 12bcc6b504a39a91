from hypothesis import given
from hypothesis import strategies as st

from boards.pools.rule import Attempt, counted_attempts, replaced_tasks

jobs = st.lists(st.lists(st.tuples(st.sampled_from("abcd"), st.booleans()), min_size=1, max_size=9), min_size=2)


def attempts_of(jobs):
    """Each job starts after the one before it."""
    return [
        [Attempt(is_lost, (100.0 * job + i % 3, job), 100 * job + i, task) for i, (task, is_lost) in enumerate(trials)]
        for job, trials in enumerate(jobs)
    ]


def flat(lists):
    return [each for part in lists for each in part]


@given(jobs)
def test_a_later_job_never_puts_an_attempt_in_place_of_an_earlier_fair_one(jobs):
    *earlier, later = attempts_of(jobs)
    counted = counted_attempts([*later, *flat(earlier)])
    for task, attempts in counted.items():
        if set(attempts) & set(later):
            assert {each for each in flat(earlier) if each.task == task and not each.is_lost} <= set(attempts)


@given(jobs)
def test_every_task_counts_as_many_as_the_one_with_the_fewest(jobs):
    attempts = flat(attempts_of(jobs))
    tasks = [each.task for each in attempts]
    counted = counted_attempts(attempts)
    assert {task: len(each) for task, each in counted.items()} == dict.fromkeys(tasks, min(map(tasks.count, tasks)))
    assert counted == counted_attempts(reversed(attempts))


@given(jobs)
def test_taking_out_the_last_job_replaces_only_where_a_lost_attempt_moves_up(jobs):
    *earlier, last = attempts_of(jobs)
    counted = counted_attempts(flat(earlier))
    departed = {each.task: [each.turn] for each in last if not each.is_lost}
    lost = {task for task in departed if task in counted and counted[task][-1].is_lost}
    assert set(replaced_tasks(counted, departed)) == lost


def test_a_later_job_lowers_k_by_bringing_a_new_task():
    first, second = attempts_of([[("a", False), ("a", False)], [("b", False)]])
    assert counted_attempts(first) == {"a": first}
    assert counted_attempts(first + second) == {"a": first[:1], "b": second}
