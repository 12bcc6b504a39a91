from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from hbench_site.accounts.maintainers import maintainers_group
from hbench_site.models import User


class Command(BaseCommand):
    help = "Make an account a maintainer."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the account's user name")
        parser.add_argument("--remove", action="store_true", help="take the role away")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(username__iexact=options["name"], is_team=False).first()
        if not user:
            raise CommandError(f"No account is called {options['name']}.")
        (user.groups.remove if options["remove"] else user.groups.add)(maintainers_group())
        self.stdout.write(f"{user} is {'now' if user.is_maintainer else 'not'} a maintainer.")
