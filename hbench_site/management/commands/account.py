import secrets
from typing import Any

from allauth.account.models import EmailAddress
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Q

from hbench_site.accounts.adapters import NAME_VALIDATORS
from hbench_site.models import User


class Command(BaseCommand):
    help = "Create an account, also where sign-up is closed, and print its first password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the account's user name")
        parser.add_argument("--email", required=True, help="its address, which counts as confirmed")

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        name, email, password = options["name"], options["email"].lower(), secrets.token_urlsafe(12)
        try:
            validate_email(email)
            for validate in NAME_VALIDATORS:
                validate(name)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        if User.objects.filter(Q(username__iexact=name) | Q(email__iexact=email) | Q(emailaddress__email=email)):
            raise CommandError("An account or team has that name or address already.")
        user = User.objects.create_user(name, email, password)
        EmailAddress.objects.create(user=user, email=email, primary=True, verified=True)
        self.stdout.write(f"{name} can sign in with the password {password}")
