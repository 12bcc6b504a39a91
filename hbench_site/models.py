from functools import cached_property

from django.conf import settings
from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from knox.models import AbstractAuthToken

MAINTAINERS = "Maintainers"


class User(AbstractUser):  # type: ignore[django-manager-missing]
    """An owner of jobs: an account or a team. With one table, a rule about owners holds for both, and names differ."""

    is_team = models.BooleanField(default=False, editable=False, help_text="It is inactive, so nobody signs in as it.")
    creator = models.ForeignKey(
        "self", models.SET_NULL, null=True, editable=False, related_name="created_teams", help_text="Of a team."
    )
    website = models.CharField(max_length=500, blank=True, editable=False, help_text="Of a team, while it is verified.")
    drafts_by_default = models.BooleanField(default=False)

    # Set for one request, by a token that is limited to uploading.
    only_team: "User | None" = None

    def get_absolute_url(self) -> str:
        return reverse("team" if self.is_team else "user", args=[self.username])

    @property
    def kind(self) -> str:
        return "team" if self.is_team else "account"

    @property
    def bench_url(self) -> str:
        return reverse("team-bench", args=[self.username]) if self.is_team else reverse("bench")

    @cached_property
    def is_maintainer(self) -> bool:
        return self.is_active and (self.is_superuser or self.groups.filter(name=MAINTAINERS).exists())

    @cached_property
    def teams(self) -> list["User"]:
        """Those that it has joined."""
        joined = User.objects.filter(members__user=self, members__joined_at__isnull=False)
        return list(joined.order_by(Lower("username")))

    @cached_property
    def owner_ids(self) -> list[int]:
        """The one rule for whose jobs it sees and manages: its own, and its teams'."""
        return [self.pk, *(team.pk for team in self.teams)]

    def limit_to(self, team: "User") -> None:
        self.only_team, self.teams, self.owner_ids, self.is_maintainer = team, [team], [team.pk], False

    def manages(self, owner: "User") -> bool:
        """Whether that is itself, or a team of which it is an owner."""
        return owner == self or self.memberships.filter(team=owner, is_owner=True, joined_at__isnull=False).exists()

    @property
    def people(self) -> list["User"]:
        """Who acts for it: a team's members, or the account itself."""
        if not self.is_team:
            return [self]
        return list(User.objects.filter(memberships__team=self, memberships__joined_at__isnull=False))

    @property
    def related_ids(self) -> set[int]:
        """Of a team and its members, or of an account and its teams."""
        return {*self.owner_ids, *(person.pk for person in self.people)}


class Membership(models.Model):
    team = models.ForeignKey(User, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    is_owner = models.BooleanField(default=False, help_text="Owners manage the members.")
    joined_at = models.DateTimeField(null=True, help_text="Null while it is an invitation.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership_of_a_team")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"

    @property
    def role(self) -> str:
        return "owner" if self.is_owner else "member" if self.joined_at else "invited"


class Token(AbstractAuthToken):  # type: ignore[misc]
    """An API token. Only its hash and its first characters are stored."""

    name: "models.CharField[str, str]" = models.CharField(max_length=60)
    membership: "models.ForeignKey[Membership | None, Membership | None]" = models.ForeignKey(
        Membership, models.CASCADE, null=True, related_name="+", help_text="It only uploads for that team."
    )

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
