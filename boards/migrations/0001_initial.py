import secrets
import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Board",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64, unique=True)),
                ("slug", models.CharField(max_length=160, unique=True)),
                ("dataset_key", models.CharField(db_index=True, max_length=80)),
                ("label", models.TextField()),
                ("digest", models.CharField(blank=True, help_text="An unreviewed dataset's digest.", max_length=71)),
                (
                    "kind",
                    models.CharField(
                        choices=[("full", "full"), ("named", "named"), ("selection", "selection"), ("quick", "quick")],
                        max_length=10,
                    ),
                ),
                ("task_set", models.CharField(max_length=60)),
                ("n_tasks", models.PositiveIntegerField()),
                (
                    "is_standing",
                    models.BooleanField(
                        default=False, help_text="The catalog defines it, so it is listed while empty."
                    ),
                ),
                (
                    "featured_order",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Its place on the home page, lowest first. Leave empty to not feature it.",
                        null=True,
                    ),
                ),
                ("n_entries", models.PositiveIntegerField(default=0)),
                ("n_ranked", models.PositiveIntegerField(default=0)),
                ("leader_id", models.PositiveBigIntegerField(blank=True, null=True)),
                (
                    "facets",
                    models.JSONField(blank=True, default=dict, help_text="The commonest values of each filter."),
                ),
                ("is_hidden", models.BooleanField(default=False)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="boards",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "moved_to",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="moved_from",
                        to="boards.board",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        help_text="Equal for the same agent and dataset in every revision.", max_length=64
                    ),
                ),
                ("dataset_name", models.CharField(max_length=255)),
                ("dataset_version", models.CharField(blank=True, max_length=255)),
                ("dataset_digest", models.CharField(max_length=71)),
                ("release", models.TextField(blank=True, help_text="The known release that its digests match.")),
                ("agent", models.CharField(db_index=True, max_length=255)),
                ("agent_version", models.CharField(blank=True, max_length=255)),
                ("model", models.CharField(blank=True, db_index=True, max_length=255)),
                (
                    "series",
                    models.CharField(
                        help_text="Equal for runs of one agent, version, model and kwargs.", max_length=64
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("ranked", "Ranked"), ("unranked", "Unranked"), ("baseline", "Baseline")],
                        max_length=10,
                    ),
                ),
                ("findings", models.JSONField(default=list)),
                ("score", models.FloatField(null=True)),
                ("interval_low", models.FloatField(null=True)),
                ("interval_high", models.FloatField(null=True)),
                ("reported_score", models.FloatField(null=True)),
                ("pass_at_k", models.JSONField(default=dict)),
                ("reward_means", models.JSONField(default=dict)),
                ("n_trials", models.PositiveIntegerField()),
                ("n_ungraded", models.PositiveIntegerField()),
                ("n_passed", models.PositiveIntegerField()),
                ("n_errors", models.PositiveIntegerField()),
                ("errors", models.JSONField(default=list, help_text="The commonest error types, each with its count.")),
                ("attempts", models.PositiveIntegerField(help_text="The fewest planned trials of any task.")),
                ("mean_steps", models.FloatField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("n_costed", models.PositiveIntegerField(help_text="Trials that report a cost.")),
                ("fixed_score", models.FloatField(help_text="On the fixed half of a quick set.", null=True)),
                ("drawn_score", models.FloatField(help_text="On the drawn half of a quick set.", null=True)),
                ("has_warning", models.BooleanField(default=False)),
                ("is_read", models.BooleanField(default=False)),
                ("n_voided", models.PositiveIntegerField(default=0)),
                (
                    "unvoided_score",
                    models.FloatField(help_text="What its score would be if no trial were voided.", null=True),
                ),
                (
                    "section",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "Ranking"),
                            (1, "History"),
                            (2, "Baseline"),
                            (3, "Unranked"),
                            (4, "Unscored"),
                            (9, "Not Public"),
                        ],
                        default=9,
                    ),
                ),
                ("rank", models.PositiveIntegerField(null=True)),
                ("n_runs", models.PositiveIntegerField(default=1)),
                (
                    "trend",
                    models.TextField(
                        blank=True, help_text="The scores of its latest runs, oldest first, between spaces."
                    ),
                ),
                (
                    "leader_p",
                    models.FloatField(help_text="The p-value of its paired test against the leader.", null=True),
                ),
                (
                    "board",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="boards.board",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entries",
            },
        ),
        migrations.CreateModel(
            name="BoardTasks",
            fields=[
                (
                    "board",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="tasks",
                        serialize=False,
                        to="boards.board",
                    ),
                ),
                ("names", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("dataset_key", models.CharField(blank=True, db_index=True, max_length=80)),
                ("job_key", models.CharField(blank=True, db_index=True, max_length=64)),
                ("entry_key", models.CharField(blank=True, max_length=64)),
                ("trial_key", models.CharField(blank=True, max_length=16)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("dismiss", "Dismissed a report"),
                            ("warn", "Added a warning"),
                            ("hide", "Hid"),
                            ("void", "Voided"),
                            ("reassign", "Reassigned"),
                            ("read", "Read"),
                            ("undo", "Reversed a decision"),
                        ],
                        db_index=True,
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField()),
                ("is_undone", models.BooleanField(default=False)),
                (
                    "score_change",
                    models.CharField(blank=True, help_text="The entry's score before and after.", max_length=60),
                ),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "new_owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "old_owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "undoes",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="undone_by",
                        to="boards.decision",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Draw",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("dataset_key", models.CharField(max_length=80)),
                ("agent", models.CharField(max_length=255)),
                ("model", models.CharField(blank=True, max_length=255)),
                ("anchors", models.JSONField(help_text="The dataset's fixed tasks at the time.")),
                ("rotation", models.JSONField(help_text="The drawn tasks.")),
                (
                    "job_name",
                    models.CharField(
                        help_text="Ties a job that cannot check in to the draw.", max_length=120, unique=True
                    ),
                ),
                ("is_open", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="draws",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CheckIn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job_key", models.CharField(max_length=64, unique=True, verbose_name="job id")),
                ("job_name", models.TextField(blank=True)),
                ("nonce", models.CharField(default=secrets.token_hex, max_length=64, unique=True)),
                ("announced", models.JSONField()),
                ("registered_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="check_ins",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "draw",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="check_ins",
                        to="boards.draw",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EntryDetail",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="detail",
                        serialize=False,
                        to="boards.entry",
                    ),
                ),
                ("registry", models.TextField()),
                ("from_repo", models.BooleanField()),
                ("unfiltered", models.BooleanField()),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("digests", models.JSONField(help_text="By task name.")),
                ("checksums", models.JSONField(help_text="By task name, the distinct checksums of its results.")),
                ("results", models.JSONField(help_text="By task name: mean reward, passes and attempts.")),
                (
                    "settings",
                    models.JSONField(help_text="By dotted name, the values that its trials ran with, secrets hidden."),
                ),
                (
                    "drawn_from",
                    models.CharField(
                        blank=True, help_text="A dataset's slug, if it ran its job's draw.", max_length=80
                    ),
                ),
                ("drawn", models.JSONField(default=list, help_text="The drawn half of that draw.")),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.CharField(max_length=64, unique=True, verbose_name="job id")),
                ("name", models.TextField()),
                ("runner", models.CharField(max_length=10)),
                ("runner_version", models.TextField(blank=True)),
                ("is_example", models.BooleanField(default=False)),
                (
                    "uploaded_at",
                    models.DateTimeField(
                        db_index=True, help_text="When its current revision was uploaded or published."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("draft", "Draft"), ("public", "Public"), ("withdrawn", "Withdrawn")],
                        default="public",
                        max_length=10,
                    ),
                ),
                (
                    "registered_at",
                    models.DateTimeField(help_text="When it checked in, if it did so before it ran.", null=True),
                ),
                (
                    "display_name",
                    models.CharField(
                        blank=True, help_text="Shown on the board, beside agent and model.", max_length=80
                    ),
                ),
                (
                    "link",
                    models.CharField(
                        blank=True,
                        help_text="To its code or a write-up.",
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                    ),
                ),
                (
                    "note",
                    models.TextField(blank=True, help_text="Plain text, shown on the job's page.", max_length=2000),
                ),
                ("pack", models.CharField(max_length=60)),
                ("files_at", models.PositiveBigIntegerField()),
                ("secrets_at", models.PositiveBigIntegerField()),
                (
                    "draw",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="jobs", to="boards.draw"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="jobs", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="entry",
            name="job",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="entries", to="boards.job"
            ),
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "text",
                    models.TextField(
                        help_text="Anyone who can see the job can read it.", max_length=4000, verbose_name="Your reply"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="replies", to="boards.decision"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("dataset_key", models.CharField(blank=True, db_index=True, max_length=80)),
                ("job_key", models.CharField(blank=True, db_index=True, max_length=64)),
                ("entry_key", models.CharField(blank=True, max_length=64)),
                ("trial_key", models.CharField(blank=True, max_length=16)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "concern",
                    models.CharField(
                        choices=[
                            ("imitation", "It poses as another benchmark"),
                            ("leak", "The agent saw the answer"),
                            ("gamed", "The agent gamed the test"),
                            ("fabricated", "The results look made up or edited"),
                            ("private", "It shows a key or private data"),
                            ("other", "Something else"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField(max_length=4000, verbose_name="What did you see?")),
                (
                    "decision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="reports",
                        to="boards.decision",
                    ),
                ),
                (
                    "reporter",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(help_text="Names it in URLs, and outlasts its row.", max_length=16)),
                ("name", models.TextField(blank=True)),
                ("task", models.CharField(max_length=255)),
                ("has_result", models.BooleanField()),
                ("graded", models.BooleanField()),
                ("reward", models.FloatField(null=True)),
                ("rewards", models.JSONField(null=True)),
                ("is_voided", models.BooleanField(default=False)),
                (
                    "voided_reward",
                    models.FloatField(help_text="The reward that a maintainer has replaced with 0.", null=True),
                ),
                ("error", models.TextField(blank=True)),
                ("n_steps", models.PositiveIntegerField(null=True)),
                ("cost_usd", models.FloatField(null=True)),
                ("input_tokens", models.PositiveBigIntegerField(null=True)),
                ("cache_tokens", models.PositiveBigIntegerField(null=True)),
                ("output_tokens", models.PositiveBigIntegerField(null=True)),
                ("seconds", models.FloatField(null=True)),
                (
                    "files_at",
                    models.PositiveBigIntegerField(
                        help_text="Where its list of files is in the job's pack.", null=True
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="boards.entry",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("filename", models.TextField(blank=True)),
                ("size", models.PositiveBigIntegerField()),
                ("is_example", models.BooleanField(default=False)),
                ("is_draft", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("processing", "Processing"),
                            ("accepted", "Accepted"),
                            ("duplicate", "Duplicate"),
                            ("refused", "Refused"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("code", models.CharField(blank=True, max_length=30)),
                ("detail", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "alive_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When it was last queued or worked on."
                    ),
                ),
                (
                    "deleted_jobs",
                    models.JSONField(default=list, help_text="Ids of the jobs that its owner deleted while it waited."),
                ),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="boards.job",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="uploads", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "scores",
                    models.JSONField(help_text="Each entry's agent, model, dataset and score, as first computed."),
                ),
                ("settled_trials", models.JSONField(help_text="The trials that a later revision must keep.")),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="boards.job"
                    ),
                ),
                (
                    "upload",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revision", to="boards.upload"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.AddConstraint(
            model_name="board",
            constraint=models.CheckConstraint(
                condition=models.Q(("featured_order__isnull", True), ("dataset__isnull", False), _connector="OR"),
                name="only_reviewed_boards_are_featured",
                violation_error_message="A board of an unreviewed dataset cannot be featured.",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["board", "section", "-score", "id"], name="entries_best_first"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("job", "key"), name="one_entry_of_a_key"),
        ),
        migrations.AddIndex(
            model_name="trial",
            index=models.Index(fields=["entry", "task"], name="trials_by_task"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("job", "number"), name="one_revision_of_a_number"),
        ),
    ]
