from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("boards", "0003_fill_details")]

    operations = [
        migrations.RenameField("draw", "anchors", "fixed_tasks"),
        migrations.RenameField("draw", "rotation", "drawn_tasks"),
        migrations.AlterField("draw", "drawn_tasks", models.JSONField()),
    ]
