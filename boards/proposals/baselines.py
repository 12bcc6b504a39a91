"""What an author's own runs of `oracle` and `nop` show about the proposed tasks."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from boards.models import Entry, Proposal, TaskScores
from catalog.identity import KnownRelease

if TYPE_CHECKING:
    from hbench_site.models import User

MOST_RUNS = 100


@dataclass
class Baseline:
    agent: str
    untried: set[str]
    # The tasks that oracle fails, or on which nop earns a reward.
    suspect: set[str] = field(default_factory=set)
    n_tried: int = 0
    entries: list[Entry] = field(default_factory=list)

    @property
    def label(self) -> str:
        return "oracle fails it" if self.agent == "oracle" else "nop passes it"


def baselines_of(release: KnownRelease, proposal: Proposal, viewer: "User") -> list[Baseline]:
    """A task goes by its latest run with the same digest, so a rerun of the corrected tasks is enough."""
    own = Entry.objects.visible_to(viewer).filter(owner__in=proposal.owner.related_ids, status=Entry.Status.BASELINE)
    runs = own.exclude(job=None).as_parts().defer("detail__checksums", "detail__settings").latest_first()
    found = [Baseline(agent, set(release.digests)) for agent in ("oracle", "nop")]
    for baseline in found:
        for entry in runs.filter(agent=baseline.agent)[:MOST_RUNS].iterator(5):
            _add_run(baseline, entry, release)
            if not baseline.untried:
                break
    return found


def _add_run(baseline: Baseline, entry: Entry, release: KnownRelease) -> None:
    # By the proposal's name for a task, the entry's.
    names = {
        name: entry.detail.renamed.get(own, own)
        for own, digest in entry.detail.digests.items()
        for name in release.tasks_with(digest)
        if name in baseline.untried
    }
    if not names or not (scores := TaskScores.objects.of([entry.pk]).get(entry.pk)):
        return
    baseline.entries.append(entry)
    for name, own in names.items():
        if result := scores.get(own):
            mean, n_passes, n_attempts = result
            baseline.untried.remove(name)
            baseline.n_tried += 1
            if n_passes < n_attempts if baseline.agent == "oracle" else mean > 0:
                baseline.suspect.add(name)
