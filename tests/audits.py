"""Jobs whose agent did something."""

from tests.jobs import TASKS
from tests.pools import part

CHEAT = "cat /tests/test.sh"


def trajectory_of(job, task):
    return next(f"{folder}/agent/trajectory.json" for folder in job.trials if folder.startswith(f"{task}__"))


def step(command):
    return {"source": "agent", "tool_calls": [{"function_name": "bash", "arguments": {"command": command}}]}


def with_commands(job, commands):
    """By task, a command that becomes step 2."""
    for task, command in commands.items():
        job.files[trajectory_of(job, task)]["steps"].insert(1, step(command))
    return job


def cheat(day=1, model="example/a"):
    """Of 20 passes, two are flagged and one has no trajectory. A failure has a signal too."""
    job = with_commands(part(day, fails=TASKS[20:], model=model), dict.fromkeys([*TASKS[:2], TASKS[-1]], CHEAT))
    return job.without(trajectory_of(job, TASKS[2]))
