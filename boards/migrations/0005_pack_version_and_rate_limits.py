from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("boards", "0004_name_a_draws_halves"),
    ]

    operations = [
        migrations.CreateModel(
            name="RateLimit",
            fields=[
                ("key", models.CharField(max_length=100, primary_key=True, serialize=False)),
                (
                    "times",
                    models.JSONField(default=list, help_text="When each was made, in Unix seconds, oldest first."),
                ),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="pack_version",
            field=models.PositiveSmallIntegerField(default=1),
        ),
    ]
