from typing import TYPE_CHECKING

from django.contrib.auth import get_user_model
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

if TYPE_CHECKING:
    from hbench_site.models import User


def account_named(name: str) -> "User":
    """The account that a command names. A new one has no password."""
    model = get_user_model()
    try:
        model._meta.get_field("username").clean(name, None)
    except ValidationError as error:
        raise CommandError(f"{name!r} cannot be an account's name. {' '.join(error.messages)}") from error
    defaults = {"username": name, "password": make_password(None)}
    return model.objects.get_or_create(username__iexact=name, defaults=defaults)[0]
