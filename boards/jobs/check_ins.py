"""Registers jobs before they run, draws their quick sets, and recognises them when they are uploaded."""

import secrets
from datetime import datetime
from typing import TYPE_CHECKING

from django.db.models import Q
from django.utils import timezone

from boards.access.owners import Sender
from boards.findings.announcement import QuickDraw
from boards.jobfiles import job as files
from boards.jobfiles.announcement import Announcement, nonce_in
from boards.jobfiles.refusals import Refusal
from boards.jobs.moving import claim
from boards.models import CheckIn, Draw, Job
from catalog.changes import current_catalog, exclusive_write
from catalog.identity import KnownDataset, named_releases
from catalog.quick import draw_tasks, has_quick_set

if TYPE_CHECKING:
    from hbench_site.models import User

MOST_OPEN_DRAWS = 10


def register(
    *,
    sender: Sender,
    job_key: str,
    job_name: str,
    announced: Announcement,
    is_quick: bool,
    sent_at: datetime | None = None,
    is_late: bool = False,
) -> tuple[CheckIn, bool]:
    """The check-in, and whether it is new. A repeated one changes nothing, except that it can admit to being late."""
    # Before the wait for the lock, which is no difference of the clocks.
    now = timezone.now()
    clock_offset = (now - sent_at).total_seconds() if sent_at else None
    with exclusive_write():
        owner = claim(job_key, sender)
        earlier = CheckIn.objects.filter(job_key=job_key).first()
        if not owner or (earlier and earlier.owner_id != owner.pk):
            raise Refusal("job-taken", f"The job id {job_key} belongs to another account or team; start a new job.")
        if earlier:
            if is_late:
                CheckIn.objects.filter(pk=earlier.pk).update(is_late=True)
            return earlier, False
        draw = _draw_for(owner, sender.uploader, announced) if is_quick else None
        return owner.check_ins.create(
            uploader=sender.uploader,
            job_key=job_key,
            job_name=job_name,
            announced=announced,
            draw=draw,
            registered_at=now,
            clock_offset=clock_offset,
            is_late=is_late,
        ), True


def _draw_for(owner: "User", uploader: "User", announced: Announcement) -> Draw | None:
    if len(announced["datasets"]) != 1:
        return None
    wanted, agent = announced["datasets"][0], announced["agents"][0]
    for dataset, _ in named_releases(wanted["name"], wanted["version"], current_catalog()):
        if has_quick_set(dataset):
            return open_draw(owner=owner, uploader=uploader, dataset=dataset, agent=agent["name"], model=agent["model"])
    return None


def open_draw(*, owner: "User", uploader: "User", dataset: KnownDataset, agent: str, model: str) -> Draw:
    with exclusive_write():
        Sender(uploader, owner).check()
        draws = Draw.objects.of([owner.pk, uploader.pk]).filter(dataset_key=dataset.slug, is_open=True).order_by("pk")
        usable = [draw for draw in draws if dataset.task_names.issuperset(draw.task_names)]
        for draw in usable:
            if (draw.agent, draw.model) == (agent, model):
                return draw
        # An expired draw is still returned above, or waiting would be a way to draw again.
        ends = [draw.expires_at for draw in usable if draw.expires_at > timezone.now()]
        if len(ends) >= MOST_OPEN_DRAWS:
            raise Refusal(
                "too-many-draws",
                f"You have {MOST_OPEN_DRAWS} open draws for {dataset.title}, which is the most. "
                "Publish a run of one of them, which your bench lists, "
                f"or wait until the oldest expires on {min(ends):%Y-%m-%d at %H:%M} UTC.",
            )
        return owner.draws.create(
            uploader=uploader,
            dataset_key=dataset.slug,
            agent=agent,
            model=model,
            fixed_tasks=sorted(dataset.quick_fixed),
            drawn_tasks=draw_tasks(dataset, secrets.SystemRandom()),
            job_name=f"quick-{dataset.slug}-{secrets.token_hex(6)}",
        )


def close_draw(job: Job) -> None:
    """Only a public result closes a draw. If a draft did, its owner could discard bad draws unseen."""
    if job.draw_id and job.state == Job.State.PUBLIC and job.entries.exclude(detail__drawn_from="").exists():
        Draw.objects.filter(pk=job.draw_id).update(is_open=False)


def match_check_in(job: Job, source: files.Job, uploader_id: int | None) -> Announcement | None:
    """Set the job's `registered_at` and `draw`, and return what it announced. A reassigned job keeps both."""
    # Harbor's config.json has no room for a nonce.
    is_its_own = Q(nonce=nonce_in(source.config)) | Q(clock_offset__isnull=False)
    check_in = CheckIn.objects.filter(is_its_own, job_key=job.public_id).first()
    if check_in and not ((job.registered_at or _came_first(check_in, job)) and came_before_trials(check_in, source)):
        check_in = None
    theirs = Draw.objects.of([job.owner_id, uploader_id]) | Draw.objects.filter(pk=job.draw_id or 0)
    named = theirs.filter(job_name=source.name).first()
    job.registered_at = check_in.registered_at if check_in else None
    job.draw = (check_in and check_in.draw) or named
    return check_in.announced if check_in else None


def came_before_trials(check_in: CheckIn, source: files.Job) -> bool:
    """Only the plugin's check-in tells how the two clocks differ."""
    if check_in.clock_offset is None:
        return True
    starts = (result.started_at for entry in source.entries for result in entry.results if result.started_at)
    sent = check_in.registered_at.timestamp() - check_in.clock_offset
    return not check_in.is_late and all(sent <= start.timestamp() for start in starts)


def _came_first(check_in: CheckIn, job: Job) -> bool:
    uploaded_before = job.pk and job.uploads.filter(created_at__lt=check_in.registered_at).exists()
    return check_in.owner_id == job.owner_id and not uploaded_before


def quick_draw_of(draw: Draw | None) -> QuickDraw | None:
    return QuickDraw(draw.dataset_key, draw.agent, draw.model, draw.task_names, draw.drawn_tasks) if draw else None
