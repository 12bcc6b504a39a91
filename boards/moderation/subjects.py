"""What can be reported and decided on: a dataset, a job, an entry or a trial."""

from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from boards.access.lookups import find_board, find_entry, find_job
from boards.models import Board, Entry, Job, Trial
from boards.models.moderation import About

if TYPE_CHECKING:
    from hbench_site.models import Viewer


KEYS = ("dataset_key", "job_key", "entry_key", "trial_key")


@dataclass(frozen=True)
class Subject:
    """A dataset is given by one of its boards. A trial comes with its entry, and an entry with its job."""

    board: Board | None = None
    job: Job | None = None
    entry: Entry | None = None
    trial: Trial | None = None

    @property
    def kind(self) -> str:
        return "trial" if self.trial else "entry" if self.entry else "job" if self.job else "dataset"

    @property
    def row(self) -> Board | Job | Entry | Trial:
        return next(row for row in (self.trial, self.entry, self.job, self.board) if row)

    @property
    def keys(self) -> dict[str, str]:
        return {
            "dataset_key": self.board.dataset_key if self.board else "",
            "job_key": self.job.public_id if self.job else "",
            "entry_key": self.entry.key if self.entry and not self.trial else "",
            "trial_key": self.trial.key if self.trial else "",
        }

    @property
    def query(self) -> str:
        if self.entry:
            return urlencode({"entry": self.entry.pk} | ({"trial": self.trial.key} if self.trial else {}))
        return urlencode({"job": self.job.public_id} if self.job else {"board": self.board.slug if self.board else ""})


def keys_of(about: About) -> dict[str, str]:
    return {key: getattr(about, key) for key in KEYS}


def subject_in(request: HttpRequest) -> Subject:
    query = request.GET
    if "board" in query:
        return Subject(board=find_board(request, query["board"]))
    if "job" in query:
        return Subject(job=find_job(request, query["job"]))
    if not query.get("entry", "").isdecimal():
        raise Http404
    entry = find_entry(request, int(query["entry"]))
    trial = get_object_or_404(entry.trials, key=query["trial"]) if "trial" in query else None
    return Subject(job=entry.job, entry=entry, trial=trial)


def subject_of(about: About, user: "Viewer") -> Subject | None:
    """None where it is gone, or the user may not see it."""
    if not about.job_key:
        board = Board.objects.visible_to(user).filter(dataset_key=about.dataset_key).order_by("-n_tasks").first()
        return Subject(board=board) if board else None
    job = Job.objects.visible_to(user).filter(public_id=about.job_key).first()
    if job and about.trial_key:
        trial = Trial.objects.filter(entry__job=job, key=about.trial_key).select_related("entry").first()
        return Subject(job=job, entry=trial.entry if trial else None, trial=trial)
    if job and about.entry_key:
        return Subject(job=job, entry=job.entries.filter(key=about.entry_key).first())
    return Subject(job=job) if job else None
