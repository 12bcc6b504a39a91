from typing import Any

from django.db import migrations

from boards.stats.scores import packed


def fill(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    details = apps.get_model("boards", "EntryDetail").objects.using(database)
    scores = apps.get_model("boards", "TaskScores").objects.using(database)
    for entry_id, results in details.values_list("pk", "results").iterator(chunk_size=20):
        scores.create(entry_id=entry_id, **packed(results))


class Migration(migrations.Migration):
    dependencies = [("boards", "0008_task_scores")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
