"""Known datasets. Change them only inside `catalog.changes.changing_catalog`."""

import re
import uuid
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator, URLValidator
from django.db import models
from django.db.models.functions import Coalesce
from django.urls import reverse
from simple_history.models import HistoricalRecords

from catalog.identity import short_reference, shown_version
from catalog.rules import Rules
from catalog.versions import changes_between, earlier_versions
from registries.addresses import HARBOR_HUB, RegistryAddress, registry_address

if TYPE_CHECKING:
    from catalog.models.assessments import Assessment

# A board's slug joins dataset and subset with `--`, so neither may contain that or use a reserved name.
validate_slug = RegexValidator(
    r"^[a-z0-9]+([-._][a-z0-9]+)*\Z", "Use lower-case letters and digits, joined by single hyphens or dots."
)
validate_not_reserved = RegexValidator(
    r"^(full|quick|tasks-.*|unreviewed(-.*)?)\Z", "That name is kept for the site's own labels.", inverse_match=True
)


def zero_to_one() -> list[float]:
    return [0, 1]


def validate_range(bounds: list[float]) -> None:
    if not -1e300 < bounds[0] < bounds[1] < 1e300:
        raise ValidationError("The lowest reward must be below the highest, and both finite.")


class CatalogState(models.Model):
    """A single row. Its version changes with the catalog, and it is the lock for all writes to catalog and boards."""

    version = models.UUIDField(default=uuid.uuid4)
    shipped = models.JSONField(default=list, help_text="Slugs of the shipped datasets that `setup` has added.")

    def __str__(self) -> str:
        return str(self.version)


class Dataset(models.Model):
    class RangeState(models.TextChoices):
        # The default range, not yet compared with the rewards of stored jobs.
        ASSUMED = "assumed"
        # Stored rewards lie outside the default, so there is no range until a maintainer decides.
        ASKED = "asked"
        SET = "set"

    slug = models.CharField(max_length=80, unique=True, validators=[validate_slug, validate_not_reserved])
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    licence = models.CharField(max_length=200, blank=True, help_text="Of its tasks, such as Apache-2.0.")
    homepage = models.CharField(max_length=500, blank=True, validators=[URLValidator(["http", "https"])])
    leaderboard = models.CharField(
        max_length=500, blank=True, validators=[URLValidator(["http", "https"])], help_text="The benchmark's own."
    )
    known_issues = models.TextField(blank=True, help_text="Shown on the dataset's page and on its boards.")
    other_repositories = models.TextField(
        blank=True, help_text="Others that hold its tasks, one address a line. An agent that fetches one is flagged."
    )
    follows = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="followed_by",
        help_text="Its previous version. In a pool, that one's trials of identical tasks count here too.",
    )
    quick_fixed = models.JSONField("fixed tasks of the quick set", default=list, blank=True)
    reward_range = models.JSONField(
        null=True, blank=True, default=zero_to_one, validators=[validate_range], help_text="Null where it is unbounded."
    )
    range_state = models.CharField(max_length=10, choices=RangeState, default=RangeState.ASSUMED)
    min_attempts = models.PositiveSmallIntegerField(
        "fewest attempts",
        default=1,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text="An entry with fewer at any task is unranked.",
    )
    trajectories_required = models.BooleanField(
        default=False, help_text="An entry with a pass that lacks one is unranked."
    )
    max_timeout_multiplier = models.FloatField(
        "largest timeout multiplier",
        default=1,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text="Multipliers from 1 up to this leave an entry ranked.",
    )
    curator = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="curated",
        help_text="The account or team that keeps its description, subsets and rules.",
    )
    history = HistoricalRecords()

    class Meta:
        ordering = ["title"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.slug])

    def clean(self) -> None:
        for word in self.other_repositories.split():
            if not re.search(r"\w\.[\w-]+(:\d+)?[:/]\w", word):
                fault = f"{word} is no repository's address. Write it as https://HOST/ORG/NAME."
                raise ValidationError({"other_repositories": fault})
        if self.follows and self.slug in (self.follows.slug, *earlier_versions(self.follows.slug, all_follows())):
            raise ValidationError({"follows": "A dataset cannot follow itself, or a later version of itself."})

    def digests(self) -> dict[str, list[str]]:
        """Each task's, in any release."""
        found: dict[str, list[str]] = {}
        for name, digest in self.tasks.order_by().values_list("name", "hashes__digest"):
            found.setdefault(name, []).extend([digest] if digest else [])
        return found

    @cached_property
    def changes(self) -> dict[str, list[str]] | None:
        """From the version that it follows."""
        return changes_between(self.follows.digests(), self.digests()) if self.follows else None

    def namesakes(self) -> list[str]:
        """The slugs of the datasets whose tasks mostly have the same names, such as its Hub package or next version."""
        sizes = dict(Task.objects.order_by().values_list("dataset").annotate(n=models.Count("*")))
        own = sizes.pop(self.pk, 0)
        similar = [pk for pk, size in sizes.items() if size < 2 * own < 4 * size]
        shared = Task.objects.filter(dataset__in=similar, name__in=self.tasks.values("name")).order_by()
        counts = shared.values_list("dataset").annotate(n=models.Count("*"))
        alike = [pk for pk, n in counts if 2 * n > max(own, sizes[pk])]
        return list(Dataset.objects.filter(pk__in=alike).values_list("slug", flat=True))

    @property
    def rules(self) -> Rules:
        return Rules(self.min_attempts, self.trajectories_required, self.max_timeout_multiplier)

    @property
    def range_question(self) -> str:
        if self.range_state != self.RangeState.ASKED:
            return ""
        return (
            f"Stored jobs of {self.title} have rewards outside 0 to 1, so any reward ranks there for now. "
            "Set its range under Curate on its page, or with `reward_range` in a catalog file."
        )

    @cached_property
    def assessment(self) -> "Assessment | None":
        """The checklist review that readers see."""
        if hasattr(self, "latest_reviews"):
            return next(iter(self.latest_reviews), None)
        return self.assessments.public().select_related("author").first()


def all_follows() -> dict[str, str]:
    return dict(Dataset.objects.exclude(follows=None).values_list("slug", "follows__slug"))


class Task(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="tasks")
    name = models.CharField(max_length=255)
    metadata = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_task_of_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def metadata_pairs(self) -> list[tuple[str, str]]:
        values = sorted(self.metadata.items())
        return [(key, ", ".join(map(str, value)) if isinstance(value, list) else str(value)) for key, value in values]


class ReleaseQuerySet(models.QuerySet["Release"]):
    def with_gaps(self) -> "models.QuerySet[Any]":
        """Adds `n_tasks`, `n_hashes`, and `n_missing`: the tasks for which the release has no digest."""
        tasks = Task.objects.filter(dataset=models.OuterRef("dataset")).order_by().values("dataset")
        n_tasks = Coalesce(models.Subquery(tasks.annotate(n=models.Count("pk")).values("n")), 0)
        # A join here would count the tasks again for every hash.
        hashes = TaskHash.objects.filter(release=models.OuterRef("pk")).order_by().values("release")
        n_hashes = Coalesce(models.Subquery(hashes.annotate(n=models.Count("*")).values("n")), 0)
        return self.annotate(
            n_tasks=n_tasks, n_hashes=n_hashes, n_missing=models.F("n_tasks") - models.F("n_hashes")
        ).order_by("pk")


class Release(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="releases")
    name = models.CharField(max_length=255)
    version = models.CharField(max_length=255)
    registry = models.CharField(max_length=1000, blank=True, help_text="The source that a sync reads.")
    git_url = models.CharField(max_length=1000, blank=True)
    git_commit_id = models.CharField(max_length=64, blank=True)
    provenance = models.TextField(blank=True, help_text="Where the digests come from.")
    confirmed_at = models.DateTimeField(null=True, blank=True, help_text="When its source last gave these digests.")
    history = HistoricalRecords()

    objects = ReleaseQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["name", "version"], name="one_release_of_a_name_and_version")]

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def shown_version(self) -> str:
        return shown_version(self.version)

    @property
    def short_ref(self) -> str:
        return short_reference(self.name, self.version)

    @property
    def address(self) -> RegistryAddress:
        return registry_address(self.registry)

    @property
    def is_on_hub(self) -> bool:
        return self.address.key == HARBOR_HUB


class TaskHash(models.Model):
    release = models.ForeignKey(Release, models.CASCADE, related_name="hashes")
    task = models.ForeignKey(Task, models.CASCADE, related_name="hashes")
    digest = models.CharField(max_length=71)
    checksum = models.CharField("Harbor's checksum", max_length=64, blank=True)
    hbench_checksum = models.CharField("hbench's checksum", max_length=64, blank=True)
    earlier_checksums = models.JSONField(
        null=True, blank=True, help_text="Those that the source gave for this digest before, with other stray files."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "task"], name="one_hash_of_a_task_in_a_release")]

    def __str__(self) -> str:
        return self.digest


class Drift(models.Model):
    """The tasks that a sync found in a release's source, where they differ. Kept until a maintainer decides."""

    release = models.OneToOneField(Release, models.CASCADE, related_name="drift")
    found_at = models.DateTimeField(auto_now=True)
    changes = models.JSONField(help_text="Task names, by how they differ.")
    document = models.JSONField(help_text="The source's tasks and release, as in a catalog file.")

    class Meta:
        verbose_name = "moved release"

    def __str__(self) -> str:
        return str(self.release)


class Subset(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="subsets")
    name = models.CharField(max_length=60, validators=[validate_slug, validate_not_reserved])
    task_names = models.JSONField(default=list)
    history = HistoricalRecords()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_subset_of_a_name")]

    def __str__(self) -> str:
        return self.name
