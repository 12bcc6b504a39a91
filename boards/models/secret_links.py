import secrets
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.urls import reverse

from boards.models.jobs import Job

if TYPE_CHECKING:
    from hbench_site.models import Viewer


def new_key() -> str:
    return secrets.token_hex(16)


def keys_held_by(user: "Viewer") -> list[str]:
    """Those of the links that the user's browser has opened. A middleware notes them."""
    return getattr(user, "link_keys", [])


class SecretLink(models.Model):
    """Lets its holder read a draft. Each member has one of their own, so that it can end when they leave."""

    key = models.CharField(max_length=32, primary_key=True, default=new_key)
    job = models.ForeignKey(Job, models.CASCADE, related_name="secret_links", db_index=False)
    maker = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "maker"], name="one_link_of_a_maker")]

    def __str__(self) -> str:
        return f"Link to {self.job}"

    def get_absolute_url(self) -> str:
        return reverse("secret-link", args=[self.key])
