"""The site's responses, as lines for a terminal."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator

import click

from hbench_client.site import Json
from hbench_client.uploading import deciding_entries

MOST_NAMES = 20


def say(*lines: str, err: bool = False) -> None:
    """Other people's names come through the site, so no control character is passed on."""
    for line in lines:
        click.echo("".join(each if each.isprintable() else " " for each in line), err=err)


def command_line(*words: str, for_cmd: bool = os.name == "nt") -> str:
    """To be copied into this machine's shell. cmd.exe knows no single quotes."""
    if not for_cmd:
        return shlex.join(words)
    escaped = (re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) for word in words)
    pairs = zip(words, escaped, strict=True)
    return " ".join(word if re.fullmatch(r"[\w@+=:./\\-]+", word) else f'"{inner}"' for word, inner in pairs)


def forecast_lines(answer: Json) -> Iterator[str]:
    for entry in answer["entries"]:
        outcome = "will be a baseline" if entry["status"] == "baseline" else "can be ranked"
        outcome = "will NOT be ranked" if will_be_unranked(entry) else outcome
        board = entry["board"]["url"] if entry["board_exists"] else "a new board" if entry["certain"] else "see below"
        yield f"{_who(entry)} {outcome} on {_where(entry)}: {board}"
        yield from _findings(entry)


def will_be_unranked(entry: Json) -> bool:
    """A job that is still running is `incomplete`, which is no fault of its settings."""
    return entry["status"] == "unranked" and not entry.get("is_only_unfinished")


def upload_lines(answer: Json) -> Iterator[str]:
    if "job" not in answer:
        yield f"The job is stored, and is still being read: {answer['page_url']}"
        return
    job = answer["job"]
    outcome = "was there already" if answer["duplicate"] else "is uploaded"
    outcome += f" for {job['team']}" if job.get("team") else ""
    outcome += f" and has joined the pool {job['pool']}" if answer.get("joined_pool") else ""
    is_public = any(entry["standing"] for entry in answer["entries"])
    state = {"draft": "a draft", "public": "hidden by a maintainer"}.get(job["state"], job["state"])
    yield f"{job['name']} {outcome}{'' if is_public else f', and is not public ({state})'}: {job['url']}"
    for entry in deciding_entries(answer):
        marks = ["witnessed"] * entry["witnessed"] + [f"the pool {entry['pool']}"] * bool(entry["pool"])
        status = entry["status"] if entry["standing"] else f"would be {entry['status']}"
        place = f"on {_where(entry)}: {entry['url']}"
        if beside := entry.get("full_runs"):
            yield f"  {_who(entry)}: {beside['summary']} {beside['caveat']}"
            yield from map(_neighbour, beside["nearest"])
            yield f"    {', '.join([*marks, status])} {place}"
        else:
            yield f"  {_who(entry)}: {', '.join([_score(entry), *marks, status])} {place}"
        yield from _findings(entry)


def comparison_lines(answer: Json, a: Json, b: Json) -> Iterator[str]:
    pair = answer["pairs"][0]
    verdicts = {"a-ahead": "A is ahead", "b-ahead": "B is ahead", "unclear": "neither is clearly ahead"}
    yield from (f"{letter}: {_who(entry)}, {entry['url']}" for letter, entry in (("A", a), ("B", b)))
    gap = f"{100 * pair['difference']:+.1f} points" if a["interval"] and b["interval"] else f"{pair['difference']:+.4g}"
    yield f"A less B on {answer['n_tasks']:,} tasks: {gap}."
    if answer.get("tasks_differ"):
        yield "The tasks differ: these are two versions of a dataset, paired by name alone."
    yield f"On tasks like these: {verdicts[pair['verdict']]} (p = {pair['p']:.3f})."
    yield f"On these very tasks: {verdicts[pair['same_tasks_verdict']]} (p = {pair['same_tasks_p']:.3f})."


def progress_lines(answer: Json, entry: Json) -> Iterator[str]:
    yield f"{_who(entry)}, {entry['url']}"
    yield from (answer["summary"], *answer["caveats"])
    for kind in ("broke", "fixed"):
        if names := answer[kind]:
            more = f" and {len(names) - MOST_NAMES:,} more" * (len(names) > MOST_NAMES)
            yield f"{kind.capitalize()}: {', '.join(names[:MOST_NAMES])}{more}"


def floor_lines(entries: Iterable[Json], floor: float) -> Iterator[str]:
    """One for each entry that is below it."""
    for entry in entries:
        if entry["score"] is None:
            yield f"{_who(entry)} has several rewards and no one score, so it cannot meet --fail-under."
        # The site rounds its scores.
        elif entry["score"] < floor - 1e-9:
            hint = f" For {floor:g} percent, write {floor:g}%." * bool(entry["interval"] and floor > 1)
            yield f"{_who(entry)} scores {_score(entry)}, below the floor of {_score(entry | {'score': floor})}.{hint}"


def job_lines(job: Json) -> Iterator[str]:
    started = min((entry["started_at"] for entry in job["entries"]), default=job["uploaded_at"])[:10]
    pool = f", in the pool {job['pool']}" if job["pool"] else ""
    yield f"{started} {job['display_name'] or job['name']} ({job['state']}{pool}): {job['url']}"
    yield from (f"  {_score(each)} {_who(each)} on {_where(each)}, entry {each['id']}" for each in job["entries"])


def _score(entry: Json) -> str:
    score = entry["score"]
    return "no score" if score is None else f"{score:.1%}" if entry["interval"] else f"{score:.4g}"


def _neighbour(near: Json) -> str:
    verdicts = {"a-ahead": "this run is clearly ahead", "b-ahead": "this run is clearly behind"}
    verdict = verdicts.get(near["verdict"], "no clear difference")
    return f"    {_who(near['entry'])} scores {_score(near['entry'])}: {verdict}"


def _who(entry: Json) -> str:
    name = " with ".join(filter(None, (entry["agent"], entry["model"])))
    return f"{name} ({variant})" if (variant := entry.get("variant")) else name


def _where(entry: Json) -> str:
    dataset, task_set = entry["dataset"], entry["task_set"]
    unreviewed = "" if dataset["known"] else ", an unreviewed dataset"
    tasks = f"{task_set['n_tasks']:,} task{'s' * (task_set['n_tasks'] != 1)}"
    name = "a selection" if dataset["known"] and task_set["kind"] == "selection" else task_set["label"]
    return f"{dataset['label']}{unreviewed} ({name or 'task set unknown'}, {tasks})"


def _findings(entry: Json) -> Iterator[str]:
    return (f"    {found['code']}: {found['message']}" for found in entry["findings"])
