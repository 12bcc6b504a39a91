"""Fills in what placing an entry now needs, so that it is right even where the archive cannot be read again."""

from typing import Any

from django.db import migrations
from django.db.models import Max, Min, OuterRef, Subquery
from django.db.models.functions import Coalesce


def fill_details(apps: Any, schema_editor: Any) -> None:
    details = apps.get_model("boards", "EntryDetail").objects
    details.filter(registry__in=["local", "https://hub.harborframework.com"]).update(by_name=False)
    trials = apps.get_model("boards", "Trial").objects.filter(entry=OuterRef("pk")).values("entry")
    reward = Coalesce("voided_reward", "reward")
    details.update(
        lowest_reward=Subquery(trials.annotate(value=Min(reward)).values("value")),
        highest_reward=Subquery(trials.annotate(value=Max(reward)).values("value")),
    )


class Migration(migrations.Migration):
    dependencies = [("boards", "0002_real_runs")]
    operations = [migrations.RunPython(fill_details, migrations.RunPython.noop)]
