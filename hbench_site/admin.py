from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest

from hbench_site.models import Page, User
from hbench_site.pages.admin import PageAdmin


@admin.register(User)
class AccountAdmin(UserAdmin):  # type: ignore[type-arg]
    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        """A team must never get a password."""
        return super().get_queryset(request).filter(is_team=False)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        *deleted, protected = super().get_deleted_objects(objs, request)
        teams = {team for user in objs for team in (*user.teams, *user.created_teams.all())}
        return *deleted, [*protected, *(f"Team: {team}" for team in teams)]


admin.site.register(Page, PageAdmin)
