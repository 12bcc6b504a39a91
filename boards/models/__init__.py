from boards.models.boards import Board, BoardTasks
from boards.models.entries import Entry, EntryDetail, Section, Trial
from boards.models.jobs import Job, Revision, Upload
from boards.models.moderation import Action, Decision, Report

__all__ = [
    "Action",
    "Board",
    "BoardTasks",
    "Decision",
    "Entry",
    "EntryDetail",
    "Job",
    "Report",
    "Revision",
    "Section",
    "Trial",
    "Upload",
]
