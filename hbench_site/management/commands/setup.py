from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.db import connection

from boards.featuring import feature_full_board
from catalog.changes import changing_catalog
from catalog.models import Release
from catalog.shipped import load_shipped_datasets
from hbench_site.accounts.maintainers import maintainers_group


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
    help = "Create or migrate the database and load the shipped catalog. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        with one_at_a_time():
            call_command("migrate", verbosity=0, interactive=False)
            call_command("createcachetable", verbosity=0)
            maintainers_group()
        with changing_catalog():
            added = load_shipped_datasets()
        for dataset in added:
            feature_full_board(dataset)
            self.stdout.write(f"Added {dataset.title} to the catalog.")
        for release in Release.objects.with_gaps():
            if release.n_missing:
                self.stdout.write(
                    f"{release} lacks the digests of {release.n_missing} of its {release.n_tasks} tasks. "
                    "Jobs that ran those tasks are unreviewed until `catalog sync` has added the digests."
                )
