import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0011_leaderboard"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="curator",
            field=models.ForeignKey(
                blank=True,
                help_text="The account or team that keeps its description, subsets and rules.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="curated",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="historicaldataset",
            name="curator",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                help_text="The account or team that keeps its description, subsets and rules.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
