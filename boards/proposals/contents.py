"""What was read from a proposal's source, from its pack."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from boards.jobfiles.pack import read_record
from boards.jobs.storage import read_in_ranges
from boards.models import Proposal
from catalog.files import Document
from catalog.identity import KnownDataset, KnownRelease
from catalog.models import Task
from registries.published import HASHES

MOST_KEYS, MOST_VALUES = 30, 6


class ShownFile(NamedTuple):
    path: str
    size: int
    # None unless it is an instruction, a test or task.toml, and is text.
    text: str | None
    is_cut: bool


class MetadataKey(NamedTuple):
    name: str
    n_tasks: int
    n_values: int
    commonest: list[tuple[str, int]]


@dataclass(frozen=True)
class Contents:
    pack: str
    # A catalog file, before the proposal's own words and rules.
    document: Document
    # By a task's checksum. A dataset.toml has no text.
    texts_at: dict[str, int]

    @cached_property
    def names(self) -> list[str]:
        return sorted(self.document["tasks"])

    @cached_property
    def release(self) -> KnownRelease:
        listed = self.document["releases"][0]
        digests, checksums, of_hbench = (
            {name: hashes[kind] for name, hashes in listed["tasks"].items() if kind in hashes} for kind in HASHES
        )
        commit = listed.get("git_commit_id", "")
        return KnownRelease(listed["name"], listed["version"], digests, checksums, commit, of_hbench)

    @cached_property
    def splits(self) -> dict[str, frozenset[str]]:
        return {name: frozenset(tasks) for name, tasks in sorted(self.document["subsets"].items())}

    @cached_property
    def metadata(self) -> list[MetadataKey]:
        """The commonest keys."""
        n_tasks, values = Counter[str](), defaultdict[str, Counter[str]](Counter)
        for metadata in self.document["tasks"].values():
            for key, value in metadata.items():
                n_tasks[key] += 1
                values[key].update(map(str, value if isinstance(value, list) else [value]))
        keys = sorted(n_tasks.most_common(MOST_KEYS))
        return [MetadataKey(key, n, len(values[key]), values[key].most_common(MOST_VALUES)) for key, n in keys]

    def task(self, name: str) -> Task:
        """Unsaved."""
        return Task(name=name, metadata=self.document["tasks"][name])

    def files_of(self, name: str) -> tuple[int, list[ShownFile]]:
        """How many the task has, and those that are listed."""
        if (at := self.texts_at.get(self.release.checksums.get(name, ""))) is None:
            return 0, []
        n_files, files = _record(self.pack, at)
        return n_files, [ShownFile(*each) for each in files]

    def as_known(self, proposal: Proposal, slug: str) -> KnownDataset:
        return KnownDataset(
            slug=slug,
            title=str(proposal),
            task_names=frozenset(self.names),
            releases=(self.release,),
            subsets=self.splits,
            reward_range=proposal.reward_range and tuple(proposal.reward_range),
            rules=proposal.rules,
            follows=proposal.follows.slug if proposal.follows else "",
        )


def contents_of(proposal: Proposal) -> Contents | None:
    """None until its source is read. Raises FileNotFoundError if the pack is gone."""
    return _contents(proposal.reading.file, proposal.reading.contents_at) if proposal.is_read else None


# A pack never changes under its name.
@lru_cache(maxsize=2)
def _contents(pack: str, at: int) -> Contents:
    return Contents(pack, **_record(pack, at))


def _record(pack: str, at: int) -> Any:
    with read_in_ranges(pack) as file:
        file.seek(at)
        return read_record(file)
