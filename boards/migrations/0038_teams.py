import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("boards", "0037_board_warning"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameField(model_name="decision", old_name="score_change", new_name="change"),
        migrations.AddField(
            model_name="checkin",
            name="uploader",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AlterField(
            model_name="decision",
            name="change",
            field=models.TextField(blank=True, help_text="A score or rules before and after, or a team's website."),
        ),
        migrations.AddField(
            model_name="draw",
            name="uploader",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="uploader",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AlterField(
            model_name="decision",
            name="account",
            field=models.ForeignKey(
                help_text="The owner that it is about.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="decision",
            name="action",
            field=models.CharField(
                choices=[
                    ("dismiss", "Dismissed a report"),
                    ("warn", "Added a warning"),
                    ("hide", "Hid"),
                    ("suspend", "Suspended"),
                    ("void", "Voided"),
                    ("clear", "Cleared"),
                    ("reassign", "Reassigned"),
                    ("read", "Read"),
                    ("verify", "Verified"),
                    ("rules", "Changed the rules"),
                    ("undo", "Reversed a decision"),
                ],
                db_index=True,
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="upload",
            name="is_draft",
            field=models.BooleanField(default=False, help_text="Null leaves it to the job's owner.", null=True),
        ),
    ]
