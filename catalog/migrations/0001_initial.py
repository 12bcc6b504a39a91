import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import simple_history.models
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="CatalogState",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.UUIDField(default=uuid.uuid4)),
                (
                    "shipped",
                    models.JSONField(default=list, help_text="Slugs of the shipped datasets that `setup` has added."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.CharField(
                        max_length=80,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z0-9]+([-._][a-z0-9]+)*\\Z",
                                "Use lower-case letters and digits, joined by single hyphens or dots.",
                            ),
                            django.core.validators.RegexValidator(
                                "^(full|quick|tasks-.*|unreviewed(-.*)?)\\Z",
                                "That name is kept for the site's own labels.",
                                inverse_match=True,
                            ),
                        ],
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                (
                    "homepage",
                    models.CharField(
                        blank=True, max_length=500, validators=[django.core.validators.URLValidator(["http", "https"])]
                    ),
                ),
                (
                    "known_issues",
                    models.TextField(blank=True, help_text="Shown on the dataset's page and on its boards."),
                ),
                (
                    "quick_fixed",
                    models.JSONField(blank=True, default=list, verbose_name="fixed tasks of the quick set"),
                ),
            ],
            options={
                "ordering": ["title"],
            },
        ),
        migrations.CreateModel(
            name="CatalogRun",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("title", models.TextField()),
                ("action", models.CharField(choices=[("add", "add"), ("sync", "sync")], max_length=4)),
                ("arguments", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[("queued", "Queued"), ("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("step", models.TextField(blank=True)),
                ("n_done", models.PositiveIntegerField(default=0)),
                ("n_total", models.PositiveIntegerField(default=0)),
                ("report", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("alive_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="catalog.dataset"
                    ),
                ),
            ],
            options={
                "verbose_name": "import or sync",
                "verbose_name_plural": "imports and syncs",
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("shipped", "model-labelled draft"),
                            ("draft", "draft, for maintainers only"),
                            ("confirmed", "confirmed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("labelled_by", models.TextField(blank=True, help_text="How the draft that it started from was made.")),
                ("date", models.DateField(default=django.utils.timezone.localdate)),
                ("outcome_groups", models.JSONField(default=list)),
                ("answers", models.JSONField(default=dict, help_text="By item: answer, reason and source.")),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="assessments", to="catalog.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="HistoricalDataset",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                (
                    "slug",
                    models.CharField(
                        db_index=True,
                        max_length=80,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z0-9]+([-._][a-z0-9]+)*\\Z",
                                "Use lower-case letters and digits, joined by single hyphens or dots.",
                            ),
                            django.core.validators.RegexValidator(
                                "^(full|quick|tasks-.*|unreviewed(-.*)?)\\Z",
                                "That name is kept for the site's own labels.",
                                inverse_match=True,
                            ),
                        ],
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                (
                    "homepage",
                    models.CharField(
                        blank=True, max_length=500, validators=[django.core.validators.URLValidator(["http", "https"])]
                    ),
                ),
                (
                    "known_issues",
                    models.TextField(blank=True, help_text="Shown on the dataset's page and on its boards."),
                ),
                (
                    "quick_fixed",
                    models.JSONField(blank=True, default=list, verbose_name="fixed tasks of the quick set"),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "historical dataset",
                "verbose_name_plural": "historical datasets",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalRelease",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("version", models.CharField(max_length=255)),
                ("registry", models.CharField(blank=True, help_text="The source that a sync reads.", max_length=1000)),
                ("git_url", models.CharField(blank=True, max_length=1000)),
                ("git_commit_id", models.CharField(blank=True, max_length=64)),
                ("provenance", models.TextField(blank=True, help_text="Where the digests come from.")),
                (
                    "confirmed_at",
                    models.DateTimeField(blank=True, help_text="When its source last gave these digests.", null=True),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "historical release",
                "verbose_name_plural": "historical releases",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalSubset",
            fields=[
                ("id", models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z0-9]+([-._][a-z0-9]+)*\\Z",
                                "Use lower-case letters and digits, joined by single hyphens or dots.",
                            ),
                            django.core.validators.RegexValidator(
                                "^(full|quick|tasks-.*|unreviewed(-.*)?)\\Z",
                                "That name is kept for the site's own labels.",
                                inverse_match=True,
                            ),
                        ],
                    ),
                ),
                ("task_names", models.JSONField(default=list)),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "historical subset",
                "verbose_name_plural": "historical subsets",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("version", models.CharField(max_length=255)),
                ("registry", models.CharField(blank=True, help_text="The source that a sync reads.", max_length=1000)),
                ("git_url", models.CharField(blank=True, max_length=1000)),
                ("git_commit_id", models.CharField(blank=True, max_length=64)),
                ("provenance", models.TextField(blank=True, help_text="Where the digests come from.")),
                (
                    "confirmed_at",
                    models.DateTimeField(blank=True, help_text="When its source last gave these digests.", null=True),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="releases", to="catalog.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Drift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("found_at", models.DateTimeField(auto_now=True)),
                ("changes", models.JSONField(help_text="Task names, by how they differ.")),
                ("document", models.JSONField(help_text="The source's tasks and release, as in a catalog file.")),
                (
                    "release",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="drift", to="catalog.release"
                    ),
                ),
            ],
            options={
                "verbose_name": "moved release",
            },
        ),
        migrations.CreateModel(
            name="Subset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z0-9]+([-._][a-z0-9]+)*\\Z",
                                "Use lower-case letters and digits, joined by single hyphens or dots.",
                            ),
                            django.core.validators.RegexValidator(
                                "^(full|quick|tasks-.*|unreviewed(-.*)?)\\Z",
                                "That name is kept for the site's own labels.",
                                inverse_match=True,
                            ),
                        ],
                    ),
                ),
                ("task_names", models.JSONField(default=list)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="subsets", to="catalog.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="catalog.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="TaskHash",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=71)),
                ("checksum", models.CharField(blank=True, max_length=64)),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="hashes", to="catalog.release"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="hashes", to="catalog.task"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("name", "version"), name="one_release_of_a_name_and_version"),
        ),
        migrations.AddConstraint(
            model_name="subset",
            constraint=models.UniqueConstraint(fields=("dataset", "name"), name="one_subset_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("dataset", "name"), name="one_task_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="taskhash",
            constraint=models.UniqueConstraint(fields=("release", "task"), name="one_hash_of_a_task_in_a_release"),
        ),
    ]
