"""Whom a request acts for: the account itself, or one of its teams."""

from typing import TYPE_CHECKING, Any, NamedTuple

from django import forms
from django.http import HttpRequest

from boards.access.lookups import signed_in
from boards.jobfiles.refusals import Refusal
from boards.jobfiles.values import text

if TYPE_CHECKING:
    from hbench_site.models import User


class Sender(NamedTuple):
    """Of an upload or a check-in."""

    uploader: "User"
    # The team that it named, or else the uploader.
    owner: "User"
    # A token for a team must not reach its maker's own jobs.
    may_move: bool = False

    def check(self) -> None:
        """Under a lock, since the team may have removed the uploader, or gone, while the request was under way."""
        joined = self.uploader.memberships.filter(team=self.owner, joined_at__isnull=False)
        if self.owner != self.uploader and not joined.exists():
            raise Refusal("not-a-member", f"You are no longer a member of {self.owner}.")


def owner_named(user: "User", team: str) -> "User":
    """One of the user's teams, or without a name the user. Raises Refusal."""
    if not (team := team.strip()):
        return user.only_team or user
    if found := next((each for each in user.teams if each.username.lower() == team.lower()), None):
        return found
    if user.only_team:
        raise Refusal("not-a-member", f"This token uploads only for {user.only_team}; leave out `team`.")
    yours = f"Yours: {', '.join(map(str, user.teams))}." if user.teams else "An invitation is accepted on your bench."
    raise Refusal("not-a-member", f"You are not a member of a team called {text(team, 40)!r}. {yours}")


def sender_of(request: HttpRequest, teams: list[str]) -> Sender:
    """`teams` are the values of its parameter `team`. Raises Refusal."""
    user, names = signed_in(request), {name.strip().lower() for name in teams} - {""}
    if len(names) > 1:
        raise Refusal("invalid", "A job has only one owner; give `team` once.")
    return Sender(user, owner_named(user, names.pop() if names else ""), may_move=not user.only_team)


class OwnerField(forms.TypedChoiceField):
    """A choice of the user and their teams. Its value is a team's name, or empty."""

    def __init__(self, user: "User", **more: Any) -> None:
        super().__init__(
            choices=[("", f"{user} (you)"), *((team.username, team.username) for team in user.teams)],
            coerce=lambda name: owner_named(user, name),
            empty_value=user,  # type: ignore[arg-type]
            required=False,
            widget=forms.Select if user.teams else forms.HiddenInput,
            error_messages={"invalid_choice": "You are no longer a member of %(value)s."},
            **more,
        )
