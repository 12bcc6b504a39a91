"""The sentence that says who leads a board, and whether the lead is real."""

from collections.abc import Callable

from boards.formatting import cautions, score, short_name, with_notes
from boards.leaderboard.rows import TABLE_ROWS, Rows
from boards.models import Board, Entry
from wording import count


def lead_sentence(board: Board, name: Callable[[Entry], str] = short_name) -> str:
    """Only `name` writes uploaded text, so it can escape it."""
    leaders = list(Rows(board, TABLE_ROWS.filter(pk__in=board.leader_ids[:2]))) if board.leader_ids else []
    names = [with_notes(name(each), cautions(each)) for each in leaders]
    return who_leads(board, names, score(leaders[0])) if leaders else ""


def who_leads(board: Board, names: list[str], top_score: str) -> str:
    """`names` are those of its first two leaders."""
    first = names[0]
    if board.n_ranked == 1:
        return f"{first} is the only ranked entry, with {top_score}."
    if board.n_leaders == 1:
        return f"{first} leads with {top_score}{_verdict(board, 'it')}."
    is_pair = board.n_leaders == len(set(names))
    others = names[-1] if is_pair else count(board.n_leaders - 1, "other")
    return f"{first} and {others} share the lead with {top_score}{_verdict(board, 'them')}."


def _verdict(board: Board, them: str) -> str:
    if not board.can_test_a_lead:
        tasks = count(board.n_shared_tasks, "fixed task" if board.is_quick else "task")
        among = f" among {board.n_ranked:,} entries" * (board.n_ranked > 2)
        return f", but {tasks} {'is' if board.n_shared_tasks == 1 else 'are'} too few to test a lead{among}"
    # A large board is still being tested.
    if board.refresh_id or board.n_leaders == board.n_ranked:
        return ""
    if board.n_ties:
        return f", but not clearly: {count(board.n_ties, 'other entry', 'other entries')} cannot be told from {them}"
    return ", clearly ahead of the rest"
