import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("boards", "0010_trials_in_order"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="agent_key",
            field=models.CharField(
                db_index=True,
                default="",
                help_text="`series`, with any skills and MCP servers hashed in.",
                max_length=64,
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="n_jobs",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="entry",
            name="n_set_aside",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="entry",
            name="pool",
            field=models.CharField(blank=True, help_text="Set on a pooled entry alone.", max_length=80),
        ),
        migrations.AddField(
            model_name="entry",
            name="pooled_in",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="members", to="boards.entry"
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="n_results_removed",
            field=models.PositiveBigIntegerField(default=0, help_text="Counted as completed, but not there."),
        ),
        migrations.AddField(
            model_name="job",
            name="pool",
            field=models.CharField(blank=True, help_text="The name of its owner's pool.", max_length=80),
        ),
        migrations.AddField(
            model_name="trial",
            name="is_set_aside",
            field=models.BooleanField(default=False, help_text="Its job's pooled entry does not count it."),
        ),
        migrations.AddField(
            model_name="trial",
            name="start_time",
            field=models.FloatField(help_text="Its `started_at`, in seconds since 1970.", null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="pool",
            field=models.CharField(blank=True, help_text="Empty leaves a job where it is.", max_length=80),
        ),
        migrations.AlterField(
            model_name="entry",
            name="section",
            field=models.PositiveSmallIntegerField(
                choices=[
                    (0, "Ranking"),
                    (1, "History"),
                    (2, "Baseline"),
                    (3, "Unranked"),
                    (4, "Unscored"),
                    (5, "Pooled"),
                    (9, "Not Public"),
                ],
                default=9,
            ),
        ),
        migrations.CreateModel(
            name="PoolRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("pool", models.CharField(max_length=80)),
                ("key", models.CharField(help_text="Of its agent and dataset.", max_length=64)),
                (
                    "entry_id",
                    models.PositiveBigIntegerField(help_text="So that its link stays.", null=True, unique=True),
                ),
                ("member_ids", models.JSONField(default=list, help_text="As they were when it last had any.")),
                (
                    "counted",
                    models.JSONField(
                        default=dict,
                        help_text="By the hashes of a job's id and a task, the turns of fair attempts that once counted.",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["owner", "pool"], name="records_by_pool")],
            },
        ),
    ]
