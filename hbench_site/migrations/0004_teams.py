import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hbench_site", "0003_page"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="creator",
            field=models.ForeignKey(
                editable=False,
                help_text="Of a team.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="created_teams",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="drafts_by_default",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="user",
            name="is_team",
            field=models.BooleanField(
                default=False, editable=False, help_text="It is inactive, so nobody signs in as it."
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="website",
            field=models.CharField(
                blank=True, editable=False, help_text="Of a team, while it is verified.", max_length=500
            ),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_owner", models.BooleanField(default=False, help_text="Owners manage the members.")),
                ("joined_at", models.DateTimeField(help_text="Null while it is an invitation.", null=True)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="members", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="token",
            name="membership",
            field=models.ForeignKey(
                help_text="It only uploads for that team.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="hbench_site.membership",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("team", "user"), name="one_membership_of_a_team"),
        ),
    ]
