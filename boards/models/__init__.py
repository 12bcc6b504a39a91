from boards.models.boards import Board, BoardTasks
from boards.models.entries import Entry, EntryDetail, Section, Trial
from boards.models.jobs import Job, Revision, Upload

__all__ = ["Board", "BoardTasks", "Entry", "EntryDetail", "Job", "Revision", "Section", "Trial", "Upload"]
