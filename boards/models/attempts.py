from django.conf import settings
from django.db import models


class Attempt(models.Model):
    """A trial that an owner has shown the site, by upload or receipt. It outlasts its job, so most of it is hashes.

    A team's is also in its uploader's record. An empty value is one that the site has not been told.
    """

    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        null=True,
        related_name="attempts",
        db_index=False,
        help_text="Version 0.1 did not note whose a deleted job was.",
    )
    key = models.CharField(max_length=16, help_text="Of the trial's id.")
    job = models.CharField(max_length=64, db_index=True, help_text="Of the id of the job that first showed it.")
    upload = models.CharField(max_length=32, blank=True, help_text="The one that first showed it.")
    shown_at = models.FloatField()
    name = models.TextField(blank=True, help_text="Erased when its job is deleted.")
    task = models.TextField(blank=True, help_text="Its digest, or else a hash of its name.")
    agent = models.CharField(max_length=64, blank=True, help_text="As `Entry.name_key`, or else `run_key`.")
    version = models.CharField(max_length=16, blank=True, help_text="Of the agent's version.")
    setup = models.CharField(max_length=16, blank=True, help_text="Of the agent's kwargs, skills and MCP servers.")
    start = models.FloatField(null=True)
    is_fair = models.BooleanField(default=False)
    outcome = models.CharField(
        max_length=24,
        blank=True,
        help_text="What a later upload must keep: its rewards' hash, or after a receipt `key`.",
    )
    changes = models.JSONField(null=True, help_text="By a finding's code, the settings that were not the task's own.")
    signals = models.JSONField(null=True, help_text="By code, the latest upload that had it, and its `signals_key`.")
    was_public = models.BooleanField(default=False)
    is_reported = models.BooleanField(default=False, help_text="By a receipt.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "owner"], name="one_record_of_an_attempt")]
        # With the owner first, SQLite would read all of an account's attempts to find some by key.
        indexes = [models.Index(fields=["agent", "owner"], name="attempts_by_agent")]

    def __str__(self) -> str:
        return self.name or self.key
