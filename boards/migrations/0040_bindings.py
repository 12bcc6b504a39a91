import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import boards.models.secret_links


class Migration(migrations.Migration):
    dependencies = [
        ("boards", "0039_uploaders"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="may_move",
            field=models.BooleanField(default=False, help_text="It may take its uploader's own job into its team."),
        ),
        migrations.AlterField(
            model_name="decision",
            name="copy_of",
            field=models.ForeignKey(
                help_text="The one on a dataset that its job has left, or on a deleted account that uploaded it.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="copies",
                to="boards.decision",
            ),
        ),
        migrations.CreateModel(
            name="Binding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "until",
                    models.FloatField(
                        default=1e18, help_text="When they lost access to it. No run that they show later can harm it."
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bindings",
                        to="boards.job",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bindings",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="bound",
            field=models.ManyToManyField(
                related_name="bound_jobs", through="boards.Binding", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.CreateModel(
            name="SecretLink",
            fields=[
                (
                    "key",
                    models.CharField(
                        default=boards.models.secret_links.new_key, max_length=32, primary_key=True, serialize=False
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="secret_links",
                        to="boards.job",
                    ),
                ),
                (
                    "maker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="binding",
            constraint=models.UniqueConstraint(fields=("job", "owner"), name="one_binding_of_an_owner"),
        ),
        migrations.AddConstraint(
            model_name="secretlink",
            constraint=models.UniqueConstraint(fields=("job", "maker"), name="one_link_of_a_maker"),
        ),
    ]
