from typing import Any

from django.db import migrations
from django.db.models import Q


def repair(apps: Any, schema_editor: Any) -> None:
    """`setup` then reads every job again, which brings back those whose Hide was reversed."""
    decisions = apps.get_model("boards", "Decision").objects
    boards, entries = (apps.get_model("boards", name).objects for name in ("Board", "Entry"))
    for original in decisions.filter(job_key="", action__in=["hide", "warn"]).order_by("-pk"):
        alike = decisions.filter(action=original.action, reason=original.reason, by=original.by, pk__gt=original.pk)
        # A job that was hidden on its own may have the same reason, so the dataset must have moved to the job's.
        went_to = boards.filter(dataset_key=original.dataset_key).values("moved_to__dataset_key")
        jobs = entries.filter(board__dataset_key__in=went_to)
        copies = alike.filter(copy_of=None, job_key__in=jobs.values("job__public_id"))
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
