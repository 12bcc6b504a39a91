from functools import cached_property

from django.conf import settings
from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.db import models
from django.urls import reverse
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


class SentForm(models.Model):
    """A form that has arrived, by a hash of all that was in it, and what its sender was told."""

    key = models.CharField(max_length=64, primary_key=True)
    browser = models.CharField(max_length=64, blank=True, db_index=True, help_text="A hash of its CSRF cookie.")
    location = models.TextField(blank=True, help_text="Where it led. Empty while it is being carried out.")
    messages = models.JSONField(default=list)
    sent_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key


class Page(models.Model):
    """About, Terms or Privacy. `setup` makes the rows."""

    NAMES = ("about", "terms", "privacy")

    name = models.SlugField(unique=True)
    text = models.TextField(blank=True, help_text="Empty while the shipped text is shown.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name.capitalize()

    def get_absolute_url(self) -> str:
        return reverse(self.name)

    @property
    def shipped_text(self) -> str:
        return (settings.PACKAGE_DIR / "pages" / f"{self.name}.md").read_text(encoding="utf-8").strip()


# Whoever makes a request.
Viewer = User | AnonymousUser
