from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("boards", "0043_fill_proposals")]

    operations = [
        migrations.AlterField(
            "proposal",
            "owner",
            models.ForeignKey(on_delete=models.CASCADE, related_name="proposals", to=settings.AUTH_USER_MODEL),
        )
    ]
