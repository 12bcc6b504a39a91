"""Who may see what. Lists show only what is public; these also admit an owner or a maintainer to what is not."""

from typing import TYPE_CHECKING, Union

from django.contrib.auth.models import AnonymousUser
from django.db.models import Exists, OuterRef, Q, QuerySet

from boards.models import Board, Decision, Entry, Job, Section
from catalog.models import Dataset

if TYPE_CHECKING:
    from hbench_site.models import User

Reader = Union["User", AnonymousUser]


def is_maintainer(reader: Reader) -> bool:
    return reader.is_authenticated and reader.is_maintainer


def visible_entries(reader: Reader) -> QuerySet[Entry]:
    """A draft is its owner's alone: not even maintainers see it."""
    shown = ~Q(job__state=Job.State.DRAFT) if is_maintainer(reader) else Q(section__lt=Section.NOT_PUBLIC)
    return Entry.objects.filter(shown | Q(job__owner=reader) if reader.is_authenticated else shown)


def visible_jobs(reader: Reader) -> QuerySet[Job]:
    return Job.objects.filter(Exists(visible_entries(reader).filter(job=OuterRef("pk"))))


def visible_boards(reader: Reader) -> QuerySet[Board]:
    if not reader.is_authenticated:
        return Board.objects.listed()
    standing = Q(is_standing=True) if is_maintainer(reader) else Q(is_standing=True, is_hidden=False)
    return Board.objects.filter(standing | Exists(visible_entries(reader).filter(board=OuterRef("pk"))))


def visible_datasets(reader: Reader) -> QuerySet[Dataset]:
    return Dataset.objects.exclude(slug__in=[] if is_maintainer(reader) else Decision.objects.hidden_datasets())


def may_see_originals(reader: Reader, job: Job) -> bool:
    """The archive and binary files, in which no secret can be hidden. The reader must be able to see the job."""
    return job.owner_id == reader.pk or is_maintainer(reader)
