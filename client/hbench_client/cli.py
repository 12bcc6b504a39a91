"""The `hbench-client` command."""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import quote

import click

from hbench_client import printing, uploading
from hbench_client.packing import STATE, packed, read_json
from hbench_client.run import Run
from hbench_client.site import Json, Site, SiteError, login_file, tidy_url

# click exits with 2 where the command itself is wrong.
RANKED, FAILED, UNRANKED, REFUSED = 0, 1, 3, 4
WORSE = UNRANKED
# The longest wait, in seconds.
FOR_THE_RESULT = 3600
JOB = click.Path(exists=True, path_type=Path)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
Outcome = tuple[Json, Iterable[str], int]


@click.group()
def main() -> None:
    """Sends jobs to an hbench site, which HBENCH_URL and HPG_API_TOKEN or `login` name.

    The exit status is 0 for ranked, 3 for unranked or too low, 4 for refused, and 1 if the site could not be asked.
    """


def _report(work: Callable[[], Outcome], as_json: bool, subject: object = "") -> int:
    try:
        answer, lines, status = work()
    except (SiteError, OSError) as error:
        return _report_fault(error, as_json, subject)
    printing.say(*([json.dumps(answer)] if as_json else lines))
    return status


def _report_fault(error: Exception, as_json: bool, subject: object = "") -> int:
    fault = error if isinstance(error, SiteError) else SiteError("unreadable", f"{error}.")
    line = f"{subject}: {fault.detail}" if subject else fault.detail
    printing.say(json.dumps({"code": fault.code, "detail": fault.detail}) if as_json else line, err=not as_json)
    return REFUSED if fault.is_refusal else FAILED


@main.command()
@click.argument("url", envvar="HBENCH_URL", required=False)
@as_json
def login(url: str | None, as_json: bool) -> None:
    """Check a token, and save it with the site's address. It comes from HPG_API_TOKEN, a prompt or standard input."""
    url = tidy_url(url or click.prompt("The site's address", err=True))

    def work() -> Outcome:
        site = Site(url, _token(url), retries=1)
        name = site.ask("GET", "account")["username"]
        site.save()
        return {"url": url, "username": name}, [f"Signed in to {url} as {name}. The token is in {login_file()}."], 0

    sys.exit(_report(work, as_json))


def _token(url: str) -> str:
    if not (token := os.environ.get("HPG_API_TOKEN")):
        is_typed = sys.stdin.isatty()
        token = (
            click.prompt(f"A token from {url}/bench/", hide_input=True, err=True) if is_typed else sys.stdin.readline()
        )
    return str(token).strip()


@main.command()
@click.argument("job", type=JOB)
@as_json
def check(job: Path, as_json: bool) -> None:
    """Say which board a job will reach, and what would unrank it. It may still be running. Nothing is stored."""

    def work() -> Outcome:
        site = Site.configured()
        with packed(job, site.token, only_outline=True) as archive:
            answer = site.ask("POST", "identify", files={"file": ("job.tar.gz", archive)})
        is_unranked = any(map(printing.will_be_unranked, answer["entries"]))
        return answer, printing.forecast_lines(answer), UNRANKED if is_unranked else RANKED

    sys.exit(_report(work, as_json, job))


def _floor(given: str) -> float:
    with suppress(ValueError):
        if math.isfinite(score := float(given.removesuffix("%"))):
            return round(score / 100, 12) if given.endswith("%") else score
    raise ValueError(f"{given!r} is no score. Give one such as 0.8 or 80%.")


@main.command()
@click.argument("jobs", metavar="JOB...", nargs=-1, required=True, type=JOB)
@click.option("--draft/--no-draft", default=None, help="Keep the jobs private until you publish them.")
@click.option("--pool", metavar="NAME", help="Put the jobs in your pool of this name.")
@click.option("--team", metavar="NAME", help="Make them the jobs of this team of yours.")
@click.option("--fail-under", type=_floor, metavar="SCORE", help="Exit with 3 if a score is below this: 0.8 or 80%.")
@as_json
def upload(jobs: tuple[Path, ...], fail_under: float | None, as_json: bool, **options: bool | str | None) -> None:
    """Upload job folders or archives. Keys in a folder are hidden first.

    A job that ran with the plugin keeps the `draft`, `pool` and `team` that it was given there, unless you give others.

    Once a job is public, a snapshot of its board can keep its figures for good, and its names until you delete it.
    """
    # By id, since a later job can change a pooled entry.
    entries: dict[int, Json] = {}

    def work(job: Path) -> Outcome:
        site = Site.configured()
        given = {key: value for key, value in options.items() if value is not None}
        _send_receipts(site, job, given)
        answer = uploading.upload(site, job, read_json(job / STATE) | given, patience=FOR_THE_RESULT)
        if "job" not in answer:
            raise SiteError("not-read", f"The site has stored the job, but not read it yet: {answer['page_url']}")
        entries.update({entry["id"]: entry for entry in uploading.deciding_entries(answer)})
        return answer, printing.upload_lines(answer), RANKED

    faults = {_report(partial(work, job), as_json, job) for job in jobs}
    is_unranked = any(entry["status"] == "unranked" for entry in entries.values())
    too_low = [] if fail_under is None else list(printing.floor_lines(entries.values(), fail_under))
    printing.say(*too_low, err=True)
    sys.exit(FAILED if FAILED in faults else max(*faults, UNRANKED * is_unranked, WORSE * bool(too_low)))


def _send_receipts(site: Site, job: Path, given: Json) -> None:
    """Those that the plugin could not. The upload says what is wrong if this fails too."""
    if run := Run.stored_in(job, site):
        if "team" in given:
            run.state["team"] = given["team"]
        with suppress(SiteError, OSError):
            run.check_in(site)
            run.send_receipts(site)
            run.send_plan(site)


@main.command()
@click.argument("a")
@click.argument("b", required=False)
@click.option("--previous", is_flag=True, help="In place of B, each task's latest earlier run of A's agent and model.")
@click.option("--fail-if-worse", is_flag=True, help="Exit with 3 if A is worse beyond chance.")
@as_json
def compare(a: str, b: str | None, previous: bool, fail_if_worse: bool, as_json: bool) -> None:
    """Compare A with B. Each is an entry's id or link, or an uploaded job's folder, id or link."""
    if previous == (b is not None):
        raise click.UsageError("Give either B or --previous.")

    def with_b() -> Outcome:
        site = Site.configured()
        first, second = _entry(site, a), _entry(site, b or "")
        answer = site.ask("GET", "compare", params={"entry": [first["id"], second["id"]]})
        is_worse = "b-ahead" in (answer["pairs"][0]["verdict"], answer["pairs"][0]["same_tasks_verdict"])
        return answer, printing.comparison_lines(answer, first, second), WORSE * (fail_if_worse and is_worse)

    def with_previous() -> Outcome:
        site = Site.configured()
        entry = _entry(site, a, as_pooled=False)
        answer = site.ask("GET", f"entries/{entry['id']}/progress")
        is_worse = answer["same_tasks_verdict"] == "b-ahead"
        return answer, printing.progress_lines(answer, entry), WORSE * (fail_if_worse and is_worse)

    sys.exit(_report(with_previous if previous else with_b, as_json))


@main.command("list")
@click.argument("words", nargs=-1)
@click.option("--state", type=click.Choice(["draft", "public", "withdrawn"]))
@click.option("--pool", metavar="NAME", help="Only the jobs in your pool of this name.")
@click.option("--team", metavar="NAME", help="This team's jobs, in place of your own.")
@as_json
def list_jobs(words: tuple[str, ...], state: str | None, pool: str | None, team: str | None, as_json: bool) -> None:
    """List your jobs, the latest run first. WORDS must be in a job's name, pool, agent, model or dataset."""
    site, query = Site.configured(), {"q": " ".join(words), "state": state, "pool": pool, "team": team}
    try:
        for page in count(1):
            answer = site.ask("GET", "jobs", params=query | {"page": page})
            for job in answer["results"]:
                printing.say(*([json.dumps(job)] if as_json else printing.job_lines(job)))
            if not answer["next"]:
                break
    except SiteError as error:
        sys.exit(_report_fault(error, as_json))
    if page == 1 and not answer["results"] and not as_json:
        printing.say("You have no such job." if any(query.values()) else "You have no job yet.", err=True)


def _entry(site: Site, name: str, as_pooled: bool = True) -> Json:
    given = str(read_json(Path(name, "result.json")).get("id") or name)
    try:
        if found := re.fullmatch(r"(?:.*/entries/)?(\d+)(?:/.*)?", given):
            return site.ask("GET", f"entries/{found[1]}")
        job_id = re.sub(r".*://.*/jobs/|/(\?.*)?$", "", given)
        job = site.ask("GET", f"jobs/{quote(job_id, safe='')}")
        entries: list[Json] = uploading.deciding_entries(job) if as_pooled else job["entries"]
    except SiteError as error:
        if error.status != 404:
            raise
        raise SiteError(
            "not-found", f"The site has no {name} that you can see. If it is a job, upload it first."
        ) from error
    if len(entries) > 1:
        raise SiteError(
            "several-entries", f"{name} has several entries. Give one of: {', '.join(str(e['id']) for e in entries)}."
        )
    return entries[0]
