"""What outlasts a deletion. If a table comes or goes here, change hbench_site/pages/privacy.md."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from boards.jobs.storage import stored_names
from boards.models import Proposal, SignalReply
from hbench_site.tasks import clear_expired_rows
from tests.boards.api.test_receipts import witnessed
from tests.boards.moderation.test_decisions import decide
from tests.conftest import Account
from tests.forms import Form, strict_browser
from tests.jobs import run_of
from tests.pools import part

ADDRESS = "192.0.2.77"


def rows():
    with connection.cursor() as cursor:
        return {
            table: (cursor.execute(f'SELECT * FROM "{table}"'), cursor.fetchall())[1]
            for table in connection.introspection.table_names()
        }


def tables_with(text):
    return {table for table, found in rows().items() if text in str(found)}


@pytest.fixture
def clear_after(monkeypatch):
    def clear(**wait):
        later = timezone.now() + timedelta(**wait)
        with monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: later)
            clear_expired_rows()

    return clear


def test_only_what_the_privacy_page_lists_outlasts_a_job_and_an_account(
    maintainer, clear_after, django_capture_on_commit_callbacks
):
    before, files = rows(), stored_names()

    def delete(path, **fields):
        """The tables that have more rows than before, once all that expires has."""
        with django_capture_on_commit_callbacks(execute=True):
            Form(strict_browser(owner).get(path)).send(fields)
        clear_after(days=15)
        return {table.rpartition("_")[2] for table, found in rows().items() if len(found) > len(before[table])}

    owner = Account("zebedee")
    Client().post("/accounts/login/", {"login": "zebedee@example.org", "password": "a long password"})
    entry = witnessed(owner, part(1, model="x/private-model")).entry("?pool=private-pool")
    job, trial = entry.job, entry.trials.first()
    owner.change(job, note="private-note", display_name="private-name")
    owner.check_in(run_of("x/a"), task_set="quick"), owner.upload("not-a-job")
    Proposal.objects.create(owner=owner.user, author=owner.user, ref="a@1")
    SignalReply.objects.create(job=job, trial_key=trial.key, author=owner.user, text="private-signal")
    owner.browser.post(f"/report/?job={job.public_id}", {"concern": "other", "text": "private-report"})
    decision = decide(maintainer, f"job={job.public_id}", "warn")
    owner.browser.post(f"{decision.get_absolute_url()}reply/", {"text": "private-reply"})
    texts = ["private-note", "private-name", "private-signal", trial.name]
    assert all(map(tables_with, texts)) and stored_names() > files

    assert delete(f"/jobs/{job.public_id}/delete/") == {
        *("checkin", "plannedentry", "receipt", "draw", "attempt", "poolrecord", "reply", "decision", "report"),
        *("user", "token", "upload", "proposal"),  # The account's, not the job's.
    }
    assert not any(map(tables_with, texts)) and stored_names() == files
    assert tables_with("private-model") == {"boards_checkin"}

    assert delete("/bench/delete/", name="zebedee") == {"decision", "report"}
    assert not tables_with("zebedee") and tables_with("private-") == {"boards_report"}
    assert tables_with(job.public_id) == {"boards_decision", "boards_report"}
    log = Client().get("/moderation/").text
    assert decision.reason in log and job.public_id not in log


def test_an_ip_address_is_kept_only_while_its_sign_ins_are_counted(owner, clear_after):
    visitor = Client(REMOTE_ADDR=ADDRESS)
    visitor.post("/accounts/login/", {"login": "owner", "password": "wrong"})
    visitor.post("/report/?board=shell-basics", {"concern": "other", "text": "Odd."})
    clear_after(seconds=0)
    assert tables_with(ADDRESS) == {"rate_limits"}
    clear_after(hours=1)
    assert not tables_with(ADDRESS)
