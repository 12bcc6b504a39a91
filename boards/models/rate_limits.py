from django.db import models


class RateLimit(models.Model):
    """The last hour's requests of one kind by one account or address."""

    key = models.CharField(max_length=100, primary_key=True)
    times = models.JSONField(default=list, help_text="When each was made, in Unix seconds, oldest first.")
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.key
