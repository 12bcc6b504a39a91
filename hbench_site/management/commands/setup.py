from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.db import connection

from boards.ingest.rebuild import rebuild_jobs
from boards.leaderboard.featured import feature_full_board
from boards.leaderboard.reward_ranges import settle_assumed_ranges
from boards.models.jobs import RULES_VERSION, Job
from boards.tasks.jobs import AUDITS, run_audits
from catalog.changes import changing_catalog, exclusive_write
from catalog.models import Dataset, Release
from catalog.queues import free
from catalog.shipped import FEATURED, load_shipped_datasets
from hbench_site.accounts.maintainers import maintainers_group
from hbench_site.models import Page
from wording import count


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Every web process runs `setup` as it starts, and two migrations at once would collide."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('hbench setup'))")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(hashtext('hbench setup'))")


class Command(BaseCommand):
    help = "Create or migrate the database, load the shipped catalog and bring stored jobs up to date. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        with one_at_a_time():
            call_command("migrate", verbosity=0, interactive=False)
            call_command("createcachetable", verbosity=0)
            maintainers_group()
            Page.objects.bulk_create((Page(name=name) for name in Page.NAMES), ignore_conflicts=True)
            self.load_catalog()
            self.read_old_jobs()
        self.report_gaps()

    def load_catalog(self) -> None:
        with exclusive_write():
            with changing_catalog():
                added = load_shipped_datasets()
            for dataset in added:
                if dataset.slug in FEATURED:
                    feature_full_board(dataset)
                self.stdout.write(f"Added {dataset.title} to the catalog.")

    def read_old_jobs(self) -> None:
        """An interrupted run goes on where it stopped, since each job records the rules that it was read by."""
        if jobs := list(Job.objects.filter(rules_version__lt=RULES_VERSION).order_by("pk")):
            self.stdout.write(f"Reading {count(len(jobs), 'stored job')} again, by this version's rules.")
            self.stdout.flush()
            for job, why in rebuild_jobs(jobs):
                self.stderr.write(f"{job.public_id} cannot be read again, and keeps its old findings. {why}")
                Job.objects.filter(pk=job.pk).update(rules_version=RULES_VERSION)
            # Or the site would come up with every flagged pass unflagged.
            while free(AUDITS).exists():
                run_audits(even_if_busy=True)
        settle_assumed_ranges()

    def report_gaps(self) -> None:
        for dataset in Dataset.objects.filter(range_state=Dataset.RangeState.ASKED):
            self.stdout.write(dataset.range_question)
        for release in Release.objects.with_gaps():
            if release.n_missing:
                self.stdout.write(
                    f"{release} lacks the digests of {release.n_missing} of its {release.n_tasks} tasks. "
                    "Jobs that ran those tasks are unreviewed until `catalog sync` has added the digests."
                )
