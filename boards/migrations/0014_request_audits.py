from typing import Any

from django.db import migrations, models
from django.db.models.functions import Coalesce


def fill(apps: Any, schema_editor: Any) -> None:
    """For a job that `setup` cannot read again."""
    pending, trials = apps.get_model("boards", "PendingAudit"), apps.get_model("boards", "Trial").objects
    jobs = apps.get_model("boards", "Job").objects.order_by("pk").values_list("pk", flat=True)
    pending.objects.bulk_create((pending(job_id=pk) for pk in jobs), batch_size=1000)
    unseen = trials.filter(entry=models.OuterRef("pk"), reward__gte=1).exclude(n_steps__gt=0)
    counted = models.Subquery(unseen.values("entry").annotate(n=models.Count("*")).values("n"))
    apps.get_model("boards", "Entry").objects.update(n_unseen=Coalesce(counted, 0))


class Migration(migrations.Migration):
    dependencies = [("boards", "0013_audits_and_proposals")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
