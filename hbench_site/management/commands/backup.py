from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from hbench_site.backups import back_up
from wording import count


class Command(BaseCommand):
    help = "Copy the database and the stored jobs into a folder. Repeating it copies only new files."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            n_files = back_up(options["folder"].resolve())
        except OSError as error:
            raise CommandError(error) from error
        self.stdout.write(f"Backed up the database and {count(n_files, 'file')}.")
