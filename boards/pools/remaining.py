"""The run that takes an entry to a full board, by way of a pool."""

from functools import cached_property

from django.db.models import Q

from boards.access.visibility import datasets_visible_to
from boards.entries.carrying import carried_to
from boards.findings.base import Finding
from boards.findings.board_rules import check_rules, without_allowed
from boards.findings.codes import one_of_each, unranks
from boards.leaderboard.run_commands import Run, best_release, options_of
from boards.models import Board, Decision, Entry, Job
from boards.pools.left_out import LeftOutJob, jobs_in_the_way
from boards.pools.names import new_name
from catalog.changes import current_catalog
from catalog.models import Dataset, Release
from catalog.models.datasets import all_follows
from catalog.task_sets import Kind
from catalog.versions import later_versions


class Remaining:
    """What the entry's pool has of a dataset, or will have once its drafts are published, and what it lacks."""

    def __init__(self, entry: Entry, dataset: Dataset) -> None:
        self.entry, self.dataset = entry, dataset
        self.board: Board = dataset.boards.get(kind=Kind.FULL)
        alike = Entry.objects.filter(owner=entry.owner_id, agent_key=entry.agent_key).exclude(board__kind=Kind.QUICK)
        will_count = Decision.objects.leave_public("job__") | Q(job__state=Job.State.DRAFT)
        in_the_pool = Q(will_count, job__pool=pool) if (pool := entry.latest_job.pool) else Q()
        parts = list(alike.filter(Q(pk=entry.pk, job__isnull=False) | in_the_pool).as_parts().order_by("job", "pk"))
        carried = carried_to(dataset.slug, parts, current_catalog())
        self.own = [part for part in parts if part.board.dataset_id == dataset.pk]
        self.carried = [part for part in parts if part.pk in carried]
        self.done = {part.detail.renamed.get(name, name) for part in self.own for name in part.detail.digests}
        self.done.update(*(names.values() for names in carried.values()))

    @cached_property
    def tasks(self) -> list[str]:
        names = self.board.tasks.names
        # Where the newer version only drops tasks, the pool still needs a job of it.
        return [name for name in names if name not in self.done] or ([] if self.own else names[:1])

    @property
    def n_done(self) -> int:
        return self.board.n_tasks - len(self.tasks)

    @cached_property
    def pool(self) -> str:
        return self.entry.latest_job.pool or new_name(self.entry)

    @cached_property
    def release(self) -> Release:
        release = best_release(self.board)
        assert release, "A dataset's last release cannot be deleted."
        return release

    @cached_property
    def run(self) -> Run:
        return Run(
            self.release.name,
            self.release.version,
            self.release.address.url,
            self.tasks,
            options_of(self.entry.pooled_in or self.entry),
            rules=self.dataset.rules,
            other_names=sorted(self.done.difference(self.tasks)),
            # The rest of a private run is private too.
            upload={"pool": self.pool}
            | ({} if self.entry.is_public else {"draft": "true"})
            | ({"team": self.entry.owner.username} if self.entry.owner.is_team else {}),
        )

    @property
    def reasons(self) -> list[Finding]:
        """What unranks the entry, or would under this dataset's rules."""
        whole, rules = self.entry.pooled_in or self.entry, self.dataset.rules
        if whole.status == Entry.Status.BASELINE:
            return []
        own = (found for part in (*self.own, *self.carried) for found in part.detail.findings)
        limits = without_allowed((found for found in own if found["code"] == "limits-changed"), rules)
        broken = check_rules(rules, whole.attempts, whole.n_passed, whole.n_unseen)
        return one_of_each(filter(unranks, [*limits, *broken, *whole.reasons]))

    @cached_property
    def in_the_way(self) -> list[LeftOutJob]:
        """Later jobs with fair attempts at those tasks, which the new run would replace."""
        return jobs_in_the_way(self.own, self.carried, set(self.tasks)) if self.own else []

    @property
    def jobs_to_add(self) -> list[Job]:
        """It never takes a job out of a pool, which could unrank that pool."""
        later = (each.job for each in self.in_the_way if each.is_public)
        return [job for job in (self.entry.job, *later) if job and not job.pool and job.owner_id == self.entry.owner_id]


def remaining_for(entry: Entry) -> list[Remaining]:
    """For its own dataset if it lacks some tasks, and for each later version that its trials could be carried to."""
    # A quick run gives a pool no trials.
    if not (board := entry.board).is_known or board.is_quick:
        return []
    slugs = [board.dataset_key] * board.is_partial + later_versions(board.dataset_key, all_follows())
    datasets = datasets_visible_to(entry.owner).filter(slug__in=slugs).order_by("pk") if slugs else []
    return [plan for dataset in datasets if (plan := Remaining(entry, dataset)).done and plan.tasks]
