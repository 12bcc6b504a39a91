from typing import Any

from django.db import migrations
from django.db.models import Q


def repair(apps: Any, schema_editor: Any) -> None:
    """`setup` then reads every job again, which brings back those whose Hide was reversed."""
    decisions = apps.get_model("boards", "Decision").objects
    for original in decisions.filter(job_key="", action__in=["hide", "warn"]).order_by("-pk"):
        alike = decisions.filter(action=original.action, reason=original.reason, by=original.by, pk__gt=original.pk)
        copies = alike.exclude(job_key="").filter(copy_of=None)
        if reversal := decisions.filter(undoes=original).first():
            copies = copies.filter(pk__lt=reversal.pk)
            copies.update(is_undone=True)
        copies.update(copy_of=original)
    # Flagged passes closed these without showing them.
    unread = Q(decision__action="clear") | Q(decision__action="void", decision__reason__startswith="The pass was not")
    apps.get_model("boards", "Report").objects.filter(unread).update(decision=None)


class Migration(migrations.Migration):
    dependencies = [("boards", "0018_suspensions_and_copies")]

    operations = [migrations.RunPython(repair, migrations.RunPython.noop)]
