"""The plugin for `harbor run --plugin hbench`. Whatever goes wrong in it, the run goes on."""

import asyncio
import atexit
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from harbor.trial.hooks import TrialEvent

from hbench_client.printing import command_line, forecast_lines, say, upload_lines
from hbench_client.receipts import never_reached_model, receipt_of
from hbench_client.run import Run
from hbench_client.sender import Sender
from hbench_client.site import Json, Site, SiteError
from hbench_client.uploading import upload

# The longest waits, in seconds.
FOR_THE_CHECK_IN, FOR_THE_BOARD, FOR_THE_LAST_RECEIPTS, FOR_THE_RESULT = 3, 15, 5, 120
NOTICE = (
    "The site is told each trial's outcome. If you do not publish this run, its results stay private, "
    "but your witnessed entries of this agent, model and dataset will count it as an unpublished run."
)
_IN_A_RECEIPT = {
    "id",
    "agent_info",
    "agent_result",
    "started_at",
    "finished_at",
    "verifier_result",
    "exception_info",
    "step_results",
}


class Plugin:
    def __init__(self, draft: object = None, pool: object = None, team: object = None, **unknown: object) -> None:
        self._given: dict[str, object] = {}
        for key, name in (("pool", pool), ("team", team)):
            self._given |= {} if name is None else {key: str(name)}
            if isinstance(name, float | bool):
                flag = command_line("--plugin-kwarg", f'hbench.{key}="NAME"')
                say(f"hbench: Harbor has read the {key}'s name as {name}. To keep it as typed, give: {flag}", err=True)
        # Guessing could publish what was meant to be private.
        if unknown:
            names = ", ".join(unknown)
            say(f"hbench: it takes draft, pool and team, but not {names}. The job will be a draft.", err=True)
        if draft is not None or unknown:
            self._given["draft"] = bool(unknown) or str(draft).lower() not in ("false", "no", "0", "off")
        self._sender: Sender | None = None
        self._has_failed = False

    async def on_job_start(self, job: Any) -> None:
        self._folder = Path(job.job_dir)
        with self._guarded():
            self._site = Site.configured()
            # Harbor writes its lock only as the first trial starts.
            job._init_job_lock()
            lock = job._job_lock.model_dump(mode="json", exclude_none=True)
            self._run = Run(self._folder, str(job.id), job.config.model_dump(mode="json"), lock, self._site.token)
            # A resume keeps its options, unless it is given others.
            self._run.remember(url=self._site.url, **self._given)
            self._sender = sender = Sender(self._run, self._site)
            job.add_hook(TrialEvent.START, partial(self._on_trial, "start"))
            job.add_hook(TrialEvent.END, partial(self._on_trial, "end"))
            say(f"hbench: {NOTICE}")
            sender.start()
            atexit.register(self._on_interruption, sender)
            await _until(lambda: self._run.is_checked_in or sender.has_tried.is_set(), FOR_THE_CHECK_IN)
            if not self._run.is_checked_in:
                sender.warn(f"{self._site.url} does not respond.")
                return
            await _until(sender.has_tried.is_set, FOR_THE_BOARD)
            unknown = ["The site has not said which board this run will reach. Ask with `hbench-client check`."]
            say(*(f"hbench: {line}" for line in (forecast_lines(sender.forecast) if sender.forecast else unknown)))

    async def _on_trial(self, kind: str, event: Any) -> None:
        with self._guarded():
            result = event.result.model_dump(mode="json", include=_IN_A_RECEIPT)
            agent = event.config.agent.model_dump(mode="json", include={"name", "import_path", "model_name"})
            task = event.lock.task
            receipt = receipt_of(kind, result | {"config": {"agent": agent}}, task.name, task.digest)
            # An odd trajectory must not cost the receipt.
            with suppress(Exception):
                if never_reached_model(result, self._folder / event.config.trial_name):
                    receipt["never_reached_model"] = True
            self._run.add(receipt)
        if self._sender:
            self._sender.wake()

    async def on_job_end(self, job_result: Any) -> None:
        options = self._run.state if self._sender else self._given
        with self._guarded():
            if self._sender and self._upload(self._sender, options):
                return
        flags = [f"--{'' if options['draft'] else 'no-'}draft"] if "draft" in options else []
        flags += [f"--{key}={options[key]}" for key in ("pool", "team") if options.get(key)]
        say(
            "hbench: The job is not uploaded. To finish, run:",
            f"  {command_line('hbench-client', 'upload', str(self._folder), *flags)}",
        )

    def _on_interruption(self, sender: Sender) -> None:
        """Harbor calls `on_job_end` only for a job that has finished."""
        sender.finish(FOR_THE_LAST_RECEIPTS)
        command = command_line("harbor", "jobs", "resume", "-p", str(self._folder), "--plugin", "hbench")
        say(f"hbench: The job has not finished. To go on, run this, with any other plugin's flags: {command}")

    def _upload(self, sender: Sender, options: Json) -> bool:
        atexit.unregister(self._on_interruption)
        sender.finish(FOR_THE_LAST_RECEIPTS)
        # A site that takes no receipts would only keep the terminal waiting.
        if not self._run.is_checked_in or self._run.n_sent < len(self._run.receipts):
            sender.warn(f"{self._site.url} does not respond.")
            return False
        try:
            answer = upload(replace(self._site, retries=0), self._folder, options, patience=FOR_THE_RESULT)
        except SiteError as error:
            say(f"hbench: {error.detail}", err=True)
            # The same command would be refused again.
            return error.is_refusal
        say(*(f"hbench: {line}" for line in upload_lines(answer)))
        return True

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._has_failed:
                say(f"hbench: warning: {type(error).__name__}: {error}. The run goes on.", err=True)
            self._has_failed = True


async def _until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
