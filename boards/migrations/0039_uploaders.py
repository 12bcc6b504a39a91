from typing import Any

from django.db import migrations
from django.db.models import F


def fill(apps: Any, schema_editor: Any) -> None:
    for name in ("Upload", "CheckIn", "Draw"):
        apps.get_model("boards", name).objects.update(uploader=F("owner"))


class Migration(migrations.Migration):
    dependencies = [("boards", "0038_teams")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
