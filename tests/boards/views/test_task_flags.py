from tests.conftest import body
from tests.jobs import TASKS, run_of
from tests.odd_jobs import edited

BOARD = "/boards/shell-basics/"


def test_a_task_that_every_ranked_entry_solves_is_flagged(owner, visitor):
    def flagged():
        return [task.name for task in visitor.get(f"{BOARD}tasks/?flag=all-solve").context["page"]]

    owner.entry(run_of("x/a", lambda task: False))
    owner.entry(run_of("x/a", TASKS[:3].__contains__))
    assert flagged() == []
    owner.entry(run_of("x/b", TASKS[1:].__contains__))
    assert flagged() == TASKS[1:3]
    assert "Everybody solves it" in body(visitor.get(f"{BOARD}task/?name={TASKS[1]}"))


def test_likeness_lists_the_tasks_that_were_dropped(owner, visitor):
    entry = owner.entry(edited(run_of("x/a").keep_tasks(TASKS[2:]), TASKS[2:3]))
    assert list(visitor.get(f"{entry.board.get_absolute_url()}likeness/").context["dropped"]) == TASKS[:2]
