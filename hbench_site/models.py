from functools import cached_property

from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.db import models
from knox.models import AbstractAuthToken

MAINTAINERS = "Maintainers"


class User(AbstractUser):  # type: ignore[django-manager-missing]
    @cached_property
    def is_maintainer(self) -> bool:
        return self.is_active and (self.is_superuser or self.groups.filter(name=MAINTAINERS).exists())


class Token(AbstractAuthToken):  # type: ignore[misc]
    """An API token. Only its hash and its first characters are stored."""

    name: "models.CharField[str, str]" = models.CharField(max_length=60)

    def __str__(self) -> str:
        return self.name


# Whoever makes a request.
Viewer = User | AnonymousUser
