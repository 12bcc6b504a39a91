from typing import Any

from django.db import migrations, models


def fill(apps: Any, schema_editor: Any) -> None:
    """For a job that `setup` cannot read again."""
    apps.get_model("boards", "Entry").objects.update(agent_key=models.F("series"))


class Migration(migrations.Migration):
    dependencies = [("boards", "0011_pools")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
