"""What accepting a moved release changes in the catalog."""

import hashlib
import json
from functools import cached_property

from django.utils import timezone

from catalog.files import load_dataset
from catalog.importing import splits_in
from catalog.models import Drift, Release
from wording import count, few


class Acceptance:
    """The dataset takes the source's tasks, metadata and splits. Subsets that maintainers made stay."""

    def __init__(self, drift: Drift) -> None:
        self.drift, self.release, self.dataset = drift, drift.release, drift.release.dataset
        (self.found,) = drift.document["releases"]
        self.tasks, self.splits = drift.document["tasks"], drift.document.get("subsets", {})
        self.old_tasks = dict(self.dataset.tasks.values_list("name", "metadata"))
        self.subsets = dict(self.dataset.subsets.values_list("name", "task_names"))
        self.dropped_splits = (splits_in(self.old_tasks).keys() & self.subsets.keys()) - self.splits.keys()

    @cached_property
    def dropped_releases(self) -> list[Release]:
        """The other releases go, unless one has the new tasks."""
        digests = {name: task["digest"] for name, task in self.found["tasks"].items()}
        others = list(self.dataset.releases.exclude(pk=self.release.pk))
        return [] if digests in (dict(other.hashes.values_list("task__name", "digest")) for other in others) else others

    @property
    def obstacle(self) -> str:
        """Why it cannot be accepted as things stand, if it cannot."""
        if (source := self.found.get("registry", "")) != self.release.registry:
            return (
                f"These tasks were found at {source}, but the source of {self.release} has since been changed to "
                f"{self.release.registry or 'none'}. Sync it again."
            )
        if gone := set(self.dataset.quick_fixed) - self.tasks.keys():
            return f"The source no longer has {few(gone)}. Choose other fixed quick tasks first."
        for name in sorted(self.subsets.keys() - self.splits.keys() - self.dropped_splits):
            if gone := set(self.subsets[name]) - self.tasks.keys():
                return f"The source no longer has {few(gone)}. Edit or delete the subset {name} first."
        return ""

    @property
    def effects(self) -> list[str]:
        differing = {
            name: {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
            for name, old in self.old_tasks.items()
            if (new := self.tasks.get(name, old)) != old
        }
        changed_splits = [
            name for name, tasks in self.splits.items() if set(self.subsets.get(name, tasks)) != set(tasks)
        ]
        lists = {
            **{f"Tasks {kind}": names for kind, names in self.drift.changes.items()},
            f"Metadata replaced in {count(len(differing), 'task')}": set().union(*differing.values()),
            "Splits added": self.splits.keys() - self.subsets.keys(),
            "Splits changed": changed_splits,
            "Splits removed": self.dropped_splits,
            "Removed, since their tasks now differ": list(map(str, self.dropped_releases)),
        }
        return [f"{what}: {few(names, 10)}." for what, names in lists.items() if names]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([self.drift.document, self.effects], sort_keys=True).encode()).hexdigest()

    def apply(self) -> None:
        """Call it inside `changing_catalog`."""
        for row in (*self.dropped_releases, *self.dataset.subsets.filter(name__in=self.dropped_splits)):
            row.delete()
        provenance = f"Taken from its source on {timezone.localdate()}, after the source had moved."
        release = self.found | {"provenance": provenance}
        load_dataset({"slug": self.dataset.slug, "tasks": self.tasks, "subsets": self.splits, "releases": [release]})
        Release.objects.filter(pk=self.release.pk).update(confirmed_at=self.drift.found_at)
        self.drift.delete()
