from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser

from hbench_site.backups import restore
from wording import count


class Command(BaseCommand):
    help = "Fill an empty site from a backup, then run `setup`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            n_files = restore(options["folder"].resolve())
        except OSError as error:
            raise CommandError(error) from error
        call_command("setup", stdout=self.stdout)
        self.stdout.write(f"Restored the database and {count(n_files, 'file')}.")
