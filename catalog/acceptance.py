"""What accepting a moved release changes in the catalog."""

import hashlib
import json
from functools import cached_property

from django.utils import timezone

from catalog.edits import edited_subsets, keeping_edits, recording
from catalog.files import Document, load_dataset, release_hashes
from catalog.importing import splits_in
from catalog.models import Drift, Edit, Release
from catalog.quick import HALF
from wording import count, few

# Two of the ways in which a task can differ from its source. Neither changes which dataset a job ran.
OTHER_CHECKSUM, OTHER_METADATA = "with the same digest but another checksum", "with other metadata"


class Acceptance:
    """The dataset takes the source's tasks, metadata and splits. Subsets and values that were edited by hand stay."""

    def __init__(self, drift: Drift) -> None:
        self.drift, self.release, self.dataset = drift, drift.release, drift.release.dataset
        (self.found,) = drift.document["releases"]
        self.tasks, offered = keeping_edits(self.dataset, drift.document["tasks"]), drift.document.get("subsets", {})
        self.old_tasks = dict(self.dataset.tasks.values_list("name", "metadata"))
        self.subsets = dict(self.dataset.subsets.values_list("name", "task_names"))
        old_splits = splits_in(self.old_tasks)
        self.own_subsets = {name for name, tasks in self.subsets.items() if set(tasks) != set(old_splits.get(name, ()))}
        edited = edited_subsets(self.dataset)
        self.own_subsets |= edited & self.subsets.keys()
        self.splits = {name: tasks for name, tasks in offered.items() if name not in self.own_subsets | edited}
        self.clashes = {
            name for name in self.own_subsets & offered.keys() if set(offered[name]) != set(self.subsets[name])
        }
        self.dropped_splits = self.subsets.keys() - self.own_subsets - self.splits.keys()

    @cached_property
    def dropped_releases(self) -> list[Release]:
        """The other releases go, unless no digest changes or one of them has the new tasks."""
        digests = {name: task["digest"] for name, task in self.found["tasks"].items()}
        others = list(self.dataset.releases.exclude(pk=self.release.pk))
        known = (dict(each.hashes.values_list("task__name", "digest")) for each in (self.release, *others))
        return [] if digests in known else others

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
        if self.dataset.quick_fixed and len(self.tasks) < 2 * HALF:
            return f"The source has too few tasks for a quick set, which needs {2 * HALF}. Clear its fixed tasks first."
        for name in sorted(self.own_subsets):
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
            **{f"Tasks {kind}": names for kind, names in self.drift.changes.items() if kind != OTHER_METADATA},
            f"Metadata replaced in {count(len(differing), 'task')}": set().union(*differing.values()),
            "Splits added": self.splits.keys() - self.subsets.keys(),
            "Splits changed": changed_splits,
            "Splits removed": self.dropped_splits,
            "Your subsets that stay, although the source has other tasks in a split of that name": self.clashes,
            "Removed, since their tasks now differ": list(map(str, self.dropped_releases)),
        }
        return [f"{what}: {few(names, 10)}." for what, names in lists.items() if names]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([self.drift.document, self.effects], sort_keys=True).encode()).hexdigest()

    def apply(self) -> None:
        """Call it inside `changing_catalog`."""
        provenance = f"Taken from its source on {timezone.localdate()}, after the source had moved."
        release = self.found | {"provenance": provenance, "tasks": self._hashes()}
        document = {"slug": self.dataset.slug, "tasks": self.tasks, "subsets": self.splits, "releases": [release]}
        with recording(Edit(dataset=self.dataset, role=Edit.Role.SOURCE)):
            for row in (*self.dropped_releases, *self.dataset.subsets.filter(name__in=self.dropped_splits)):
                row.delete()
            load_dataset(document)
        Release.objects.filter(pk=self.release.pk).update(confirmed_at=self.drift.found_at)
        self.drift.delete()

    def _hashes(self) -> dict[str, Document]:
        """A file that the digest leaves out changes the checksums. Jobs that ran without it ran the same task."""
        known, hashes = release_hashes(self.release), {}
        for name, new in self.found["tasks"].items():
            old = known[name] if known.get(name, {}).get("digest") == new["digest"] else {}
            earlier = {old.get("checksum", ""), old.get("hbench_checksum", ""), *old.get("earlier_checksums", ())}
            hashes[name] = new | {"earlier_checksums": sorted(earlier - {"", *new.values()}) or None}
        return hashes
