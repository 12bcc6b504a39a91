"""Creates teams and changes their members. Each function raises ValidationError, and holds the write lock."""

from contextlib import suppress

from allauth.account.adapter import get_adapter
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone

from boards.attempts.binding import settle_bindings
from boards.entries.refresh import refresh_jobs
from boards.jobfiles.refusals import Refusal
from boards.jobs.actions import delete_owner
from boards.jobs.quota import check_quota, stored_bytes
from boards.models import SecretLink
from catalog.changes import exclusive_write
from hbench_site.models import Membership, User


@exclusive_write()
def create_team(name: str, creator: User) -> User:
    get_adapter().clean_username(name)
    team = User.objects.create_user(name, is_team=True, is_active=False, creator=creator)
    team.members.create(user=creator, is_owner=True, joined_at=timezone.now())
    return team


def account_called(name: str) -> User:
    if account := User.objects.filter(username__iexact=name, is_active=True).first():
        return account
    raise ValidationError(f"No account is called {name}. Give its name as boards show it, not an email address.")


@exclusive_write()
def invite(team: User, user: User) -> None:
    membership, is_new = team.members.get_or_create(user=user)
    if not is_new:
        raise ValidationError(f"{user} is {'a member' if membership.joined_at else 'invited'} already.")


@exclusive_write()
def accept(team: User, user: User) -> None:
    if not team.members.filter(user=user):
        raise ValidationError(f"You have no invitation to {team}. It may have been taken back.")
    team.members.filter(user=user, joined_at=None).update(joined_at=timezone.now())
    refresh_jobs(settle_bindings(team))


@exclusive_write()
def set_role(team: User, user: User, is_owner: bool) -> None:
    if not is_owner:
        _check_has_another_owner(team, user)
    if not team.members.filter(user=user, joined_at__isnull=False).update(is_owner=is_owner):
        raise ValidationError(f"{user} is not a member of {team}.")


@exclusive_write()
def remove(team: User, user: User, by: User | None = None) -> None:
    """A member or an invitation. The member's tokens for the team go with it."""
    _check_has_another_owner(team, user)
    team.members.filter(user=user).delete()
    SecretLink.objects.filter(job__owner=team, maker=user).delete()
    settle_bindings(team)
    # Whoever removes its creator takes over its storage, if there is room: the creator can no longer free any.
    if by and team.creator == user:
        with suppress(Refusal):
            check_quota(by, 0 if team.website else stored_bytes(team.pk))
            User.objects.filter(pk=team.pk).update(creator=by)


def _other_owners(team: User, user: User) -> QuerySet[Membership]:
    return team.members.filter(is_owner=True).exclude(user=user).order_by("joined_at")


def _check_has_another_owner(team: User, user: User) -> None:
    if not _other_owners(team, user):
        raise ValidationError(f"{user} is the only owner of {team}. Make another member an owner, or delete the team.")


def teams_depending_on(user: User) -> list[User]:
    return [team for team in user.teams if not _other_owners(team, user)]


@exclusive_write()
def delete_account(user: User) -> None:
    for membership in user.memberships.all():
        _check_has_another_owner(membership.team, user)
    for team in user.created_teams.all():
        team.creator = _other_owners(team, user)[0].user
        team.save(update_fields=["creator"])
    delete_owner(user)
