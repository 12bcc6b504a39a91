from boards.models.attempts import Attempt
from boards.models.audits import PendingAudit, PendingReading, SignalReply
from boards.models.boards import Board, BoardTasks
from boards.models.check_ins import CheckIn, Draw, PlannedEntry, Receipt
from boards.models.entries import Entry
from boards.models.entry_details import EntryDetail
from boards.models.entry_queries import Section
from boards.models.jobs import Binding, Job, Revision, Upload
from boards.models.moderation import Action, Decision, Reply, Report
from boards.models.pools import PoolRecord
from boards.models.proposals import Proposal, ProposalReading
from boards.models.rate_limits import RateLimit
from boards.models.secret_links import SecretLink
from boards.models.snapshots import FrozenEntry, FrozenTasks, Snapshot
from boards.models.task_counts import TaskCounts
from boards.models.task_scores import TaskScores
from boards.models.trials import EntryTrial, Trial

__all__ = [
    "Action",
    "Attempt",
    "Binding",
    "Board",
    "BoardTasks",
    "CheckIn",
    "Decision",
    "Draw",
    "Entry",
    "EntryDetail",
    "EntryTrial",
    "FrozenEntry",
    "FrozenTasks",
    "Job",
    "PendingAudit",
    "PendingReading",
    "PlannedEntry",
    "PoolRecord",
    "Proposal",
    "ProposalReading",
    "RateLimit",
    "Receipt",
    "Reply",
    "Report",
    "Revision",
    "SecretLink",
    "Section",
    "SignalReply",
    "Snapshot",
    "TaskCounts",
    "TaskScores",
    "Trial",
    "Upload",
]
