"""The Celery tasks. Celery finds those of the modules that are imported here."""

from celery import shared_task

from boards.leaderboard.catching_up import catch_up
from boards.models import Board
from boards.tasks.jobs import AUDITS, READINGS, read_again, run_audits
from boards.tasks.proposals import PROPOSED, read_proposal
from boards.tasks.uploads import UPLOADS, process_upload
from catalog.queues import enqueue, free
from catalog.tasks import RUNS, perform_run


@shared_task
def resume_dropped_work() -> None:
    """What a dead worker, a restarted broker or a stopped server has dropped."""
    for rows, task in (
        (free(UPLOADS), process_upload),
        (free(READINGS), read_again),
        (free(RUNS), perform_run),
        (free(PROPOSED), read_proposal),
    ):
        for pk in rows.values_list("pk", flat=True):
            enqueue(task, str(pk))
    if free(AUDITS).exists():
        enqueue(run_audits, True)
    # A board needs no lease: its `refresh_id` stops all but the latest catching up.
    for board in Board.objects.exclude(refresh_id=None):
        catch_up(board)
