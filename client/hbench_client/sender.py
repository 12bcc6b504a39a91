"""Sends a run's check-in and receipts from a thread of its own, so that no trial waits for the site."""

import threading
import time

from hbench_client.printing import say
from hbench_client.run import Run
from hbench_client.site import Json, Site, SiteError

# In seconds. A receipt is on time for 60.
BETWEEN_BATCHES, AFTER_A_FAILURE, TIMEOUT = 2, 5, 20


class Sender(threading.Thread):
    def __init__(self, run: Run, site: Site) -> None:
        super().__init__(daemon=True)
        self._run, self._site = run, site.impatient(TIMEOUT)
        self._has_news, self._stopping = threading.Event(), threading.Event()
        self.has_tried, self.has_warned, self.has_planned = threading.Event(), False, False
        self._plan_at = 0.0
        self.forecast: Json | None = None

    def wake(self) -> None:
        self._has_news.set()

    def finish(self, seconds: float) -> None:
        """Sends what is left, and waits no longer than that."""
        self._stopping.set()
        self.wake()
        self.join(seconds)

    def warn(self, cause: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            say(f"hbench: warning: {cause} The run goes on, and its receipts are kept in the job's folder.", err=True)

    def run(self) -> None:
        while True:
            is_last = self._stopping.is_set()
            self._has_news.clear()
            pause = self._send()
            self.has_tried.set()
            if is_last:
                return
            self._stopping.wait(pause or BETWEEN_BATCHES)
            if not pause:
                self._has_news.wait()

    def _send(self) -> float:
        """Returns the pause before the next try, or 0 if all went well."""
        try:
            if not self._run.is_checked_in:
                self._run.check_in(self._site)
            self._run.send_receipts(self._site)
            if not self.has_planned and time.monotonic() >= self._plan_at:
                self._send_plan()
        except SiteError as error:
            self.warn(error.detail)
            return max(error.retry_after, AFTER_A_FAILURE)
        except OSError as error:
            self.warn(f"{error}.")
            return AFTER_A_FAILURE
        return 0

    def _send_plan(self) -> None:
        """It has a rate limit of its own, which must not hold up the receipts."""
        try:
            self.forecast, self.has_planned = self._run.send_plan(self._site), True
        except SiteError as error:
            self._plan_at = time.monotonic() + max(error.retry_after, AFTER_A_FAILURE)
