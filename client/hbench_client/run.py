"""A run that the site watches. Its state and receipts are kept in the job's folder, and never the token."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from hbench_client.keys import Keys
from hbench_client.packing import JOURNAL, STATE, read_json
from hbench_client.site import Json, Site, SiteError

MOST_IN_A_BATCH = 1000


class Run:
    def __init__(self, folder: Path, job_id: str, config: Json, lock: Json, token: str) -> None:
        self.folder, self.config, self.lock, self.keys = folder, config, lock, Keys([config, lock], token)
        stored = read_json(folder / STATE)
        self.state: Json = stored if stored.get("job_id") == job_id else {"job_id": job_id}
        self.receipts: list[Json] = []
        if self.state is stored and (folder / JOURNAL).exists():
            for line in (folder / JOURNAL).read_bytes().splitlines():
                # A kill can cut a line short.
                with suppress(ValueError):
                    self.receipts.append(json.loads(line))
        # All are sent again after a restart, which changes nothing on the site.
        self.n_sent, self.is_checked_in = 0, False

    @classmethod
    def stored_in(cls, folder: Path, site: Site) -> Self | None:
        """None unless the job ran with the plugin, for this site."""
        state = read_json(folder / STATE)
        if not state.get("job_id") or state.get("url") not in (site.url, ""):
            return None
        return cls(
            folder, state["job_id"], read_json(folder / "config.json"), read_json(folder / "lock.json"), site.token
        )

    def remember(self, **values: object) -> None:
        self.state.update(values)
        (self.folder / STATE).write_text(json.dumps(self.state, indent=2), encoding="utf-8")

    def add(self, receipt: Json) -> None:
        line = self._hidden(receipt)
        self.receipts.append(json.loads(line))
        with (self.folder / JOURNAL).open("ab") as journal:
            journal.write(b"\n" + line)

    def check_in(self, site: Site) -> None:
        """It is late if a trial starts before the site has responded, however early it was sent."""
        while not self.is_checked_in:
            is_late = bool(self.receipts) and not self.state.get("checked_in")
            body = {"job_id": self.state["job_id"], "job_name": self.folder.name, "run": self.config}
            body = json.loads(self._hidden(body)) | {"is_late": is_late}
            # Once only: a repeat would carry an old time.
            body["sent_at"] = datetime.now(UTC).isoformat()
            site.impatient(site.timeout).ask("POST", "check-ins", params={"team": self.state.get("team")}, json=body)
            self.is_checked_in = is_late or not self.receipts or bool(self.state.get("checked_in"))
        self.remember(checked_in=True)

    def send_plan(self, site: Site) -> Json | None:
        """Returns the board that the run will reach, unless the site cannot read the plan."""
        files = {"lock": self._hidden(self.lock), "config": self._hidden(self.config)}
        try:
            return site.ask("POST", f"check-ins/{self.state['job_id']}/plan", files=files)
        except SiteError as error:
            if error.is_refusal:
                return None
            raise

    def send_receipts(self, site: Site) -> None:
        waiting = self.receipts[self.n_sent :]
        for start in range(0, len(waiting), MOST_IN_A_BATCH):
            batch = waiting[start : start + MOST_IN_A_BATCH]
            site.ask("POST", f"check-ins/{self.state['job_id']}/receipts", json={"receipts": batch})
            self.n_sent += len(batch)

    def _hidden(self, document: Json) -> bytes:
        return self.keys.hide_bytes(json.dumps(document, separators=(",", ":")).encode())
