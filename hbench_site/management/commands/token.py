from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from boards.management.accounts import account_named
from hbench_site.accounts.tokens import create_token


class Command(BaseCommand):
    help = "Create the account if need be, and print a new API token for it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the account's user name")

    def handle(self, *args: Any, **options: Any) -> None:
        if (user := account_named(options["name"])).is_team:
            raise CommandError(f"{user} is a team. Make a token for one of its members.")
        self.stdout.write(create_token(user, "command line"))
