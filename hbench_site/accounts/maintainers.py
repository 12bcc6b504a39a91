from django.contrib.auth.models import Group, Permission
from django.db.models import Q

from hbench_site.models import MAINTAINERS


def maintainers_group() -> Group:
    """The group, with what it needs in the admin. Accounts themselves are left to superusers."""
    group, _ = Group.objects.get_or_create(name=MAINTAINERS)
    needed = Q(content_type__app_label="catalog") | Q(content_type__app_label="boards", content_type__model="board")
    needed |= Q(content_type__app_label="hbench_site", content_type__model="page")
    group.permissions.add(*Permission.objects.filter(needed))
    return group
