from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from catalog.changes import exclusive_write
from hbench_site.models import User
from hbench_site.teams import members


class Command(BaseCommand):
    help = "Create a team or change its members, who need not accept, and list them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", help="the team's name")
        for flag, words in (
            ("--add", "add an account; a new team's first is its owner"),
            ("--owner", "add an account as an owner, or make it one"),
            ("--remove", "remove an account"),
        ):
            parser.add_argument(flag, action="append", default=[], metavar="USER", help=words)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with exclusive_write():
                team = self.change(options["slug"], options["add"], options["owner"], options["remove"])
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        listed = team.members.select_related("user").order_by("pk")
        self.stdout.write(f"{team}: {', '.join(f'{each.user} ({each.role})' for each in listed)}")

    def change(self, slug: str, add: list[str], owners: list[str], remove: list[str]) -> User:
        joining = {name: members.account_called(name) for name in (*owners, *add)}
        if not (team := User.objects.filter(username__iexact=slug, is_team=True).first()):
            if not joining:
                raise ValidationError(f"No team is called {slug}. To create it, name its owner with --add.")
            team = members.create_team(slug, next(iter(joining.values())))
        for name, user in joining.items():
            team.members.get_or_create(user=user)
            members.accept(team, user)
            if name in owners:
                members.set_role(team, user, is_owner=True)
        for name in remove:
            # It may have been deactivated.
            if not (membership := team.members.filter(user__username__iexact=name).first()):
                members.account_called(name)
            else:
                members.remove(team, membership.user)
        return team
