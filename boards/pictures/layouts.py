"""What each picture shows, and where."""

import textwrap

from django.conf import settings

from boards.analysis.listing import Listing
from boards.formatting import (
    cautions,
    disclaimer,
    interval_text,
    model_parts,
    n_jobs,
    score,
    short_variant,
    task_set_and_size,
)
from boards.leaderboard.lead import lead_sentence
from boards.leaderboard.rows import TABLE_ROWS, Rows
from boards.models import Board, Entry
from boards.pictures.drawing import ACCENT, MUTED, RANGE, RULE, WARN, Box, Drawing
from wording import cut

WIDTH, MARGIN, ROW = 800, 20, 54
INNER = WIDTH - 2 * MARGIN
# At 1200 by 630, as sites that preview a link ask.
PREVIEW_HEIGHT, ROWS_IN_A_PREVIEW = 420, 5


def board_picture(listing: Listing, n_rows: int, height: int = 0) -> Drawing:
    board, filtered = listing.board, listing.filtered
    rows, n_all = listing.ranking[0:n_rows], listing.ranking.count()
    if not rows and filtered.narrows:
        rows, n_all = listing.beneath[0:n_rows], 0
    if rows and not filtered.values and board.leader_ids and not any(row.rank == 1 for row in rows):
        # Full runs have pushed it down, but the sentence names it.
        rows[-1:] = Rows(board, TABLE_ROWS.filter(pk=board.leader_ids[0]))
    drawing = _headed(board)
    # A filter may leave the leader out.
    lead = filtered.caption or lead_sentence(board)
    y = 38
    for line in textwrap.wrap(lead, 110, max_lines=4, placeholder=" …", break_on_hyphens=False):
        drawing.write(MARGIN, y := y + 16, line, 11.5, INNER + 20, MUTED)
    y += 10
    for entry in rows:
        _row(drawing, entry, y)
        y += ROW
    if not rows:
        drawing.write(MARGIN, y + 24, "No entry matches." if filtered.words else "No ranked run yet.", 14, INNER)
        y += ROW
    shown = f"{len(rows):,} of {n_all:,} rows. " * (len(rows) < n_all)
    return _signed(drawing, height or y + 30, shown + disclaimer(board))


def entry_picture(entry: Entry) -> Drawing:
    drawing = _headed(entry.board)
    drawing.write(MARGIN, 110, _model(entry), 28, INNER, bold=True)
    drawing.write(MARGIN, 144, _agent(entry), 16, INNER, ACCENT)
    drawing.write(MARGIN, 170, _whose(entry), 14, INNER, MUTED)
    drawing.write(MARGIN, 250, score(entry), 72, 380, bold=True)
    drawing.write(WIDTH - MARGIN, 250, entry.standing_label, 28, 360, right=True)
    _bar(drawing, entry, MARGIN, 280, INNER, 14)
    drawing.write(MARGIN, 322, interval_text(entry) and f"95% interval {interval_text(entry)}", 16, 300, MUTED)
    drawing.write(MARGIN, 356, " · ".join(cautions(entry)), 20, INNER, WARN, bold=True)
    return _signed(drawing, PREVIEW_HEIGHT, disclaimer(entry.board))


def site_picture() -> Drawing:
    drawing = Drawing(settings.SITE_NAME, WIDTH, PREVIEW_HEIGHT, boxes=[Box(0, 0, 14, PREVIEW_HEIGHT, ACCENT)])
    drawing.write(60, 200, settings.SITE_NAME, 40, 730, bold=True)
    drawing.write(60, 250, "Agent benchmark results you can check", 22, 730, MUTED)
    return drawing


def _headed(board: Board) -> Drawing:
    drawing = Drawing(f"{board.full_label} · {board.shown_task_set}", WIDTH)
    # The label is cut first, so that a long one cannot push out what follows it.
    drawing.write(MARGIN, 32, board.label, 17, 470, bold=True)
    about = task_set_and_size(board) if board.is_known else f"unreviewed dataset {board.short_digest}"
    notes = [about, *["warning"] * board.has_warning]
    colour = MUTED if board.is_known and not board.has_warning else WARN
    drawing.write(WIDTH - MARGIN, 32, " · ".join(notes), 12, 280, colour, right=True)
    return drawing


def _signed(drawing: Drawing, height: int, words: str) -> Drawing:
    drawing.height = height
    drawing.write(MARGIN, height - 12, words, 10, 660, MUTED)
    drawing.write(WIDTH - MARGIN, height - 12, settings.SITE_NAME, 10, 130, ACCENT, bold=True, right=True)
    return drawing


def _row(drawing: Drawing, entry: Entry, top: float) -> None:
    first, second = top + 18, top + 33
    drawing.boxes.append(Box(MARGIN, top, INNER, 0.6, RULE))
    drawing.write(MARGIN + 26, first, f"{entry.rank or '–'}", 13, 44, MUTED, bold=True, right=True)
    drawing.write(58, first, _model(entry), 13, 460, bold=True)
    drawing.write(58, second, _agent(entry), 11, 530, ACCENT)
    drawing.write(58, second + 13, _whose(entry), 10, 440, MUTED)
    drawing.write(590, first, score(entry), 15, 80, bold=True, right=True)
    _bar(drawing, entry, 604, top + 9, WIDTH - MARGIN - 604, 8)
    standing = "part of a full run" if entry.whole else "" if entry.rank else entry.standing_label
    notes = filter(None, [*cautions(entry), standing, entry.ties_leader and "≈ leader", entry.pool and n_jobs(entry)])
    drawing.write(
        WIDTH - MARGIN,
        second + 13,
        " · ".join(map(str, notes)),
        11,
        280,
        WARN if cautions(entry) else MUTED,
        right=True,
    )


def _bar(drawing: Drawing, entry: Entry, x: float, y: float, width: float, height: float) -> None:
    if entry.interval and entry.score is not None:
        low, high = entry.interval
        drawing.boxes += [
            Box(x, y + height / 2 - 0.5, width, 1, RULE),
            Box(round(x + low * width, 1), y, round((high - low) * width, 1), height, RANGE),
            Box(round(x + entry.score * width - 1.5, 1), y - 2, 3, height + 4, ACCENT),
        ]


def _model(entry: Entry) -> str:
    return "".join(model_parts(entry)) or entry.agent


def _agent(entry: Entry) -> str:
    return " · ".join(
        filter(None, (f"{cut(entry.agent, 32)} {cut(entry.agent_version, 12)}".strip(), short_variant(entry, 34)))
    )


def _whose(entry: Entry) -> str:
    return f"“{entry.display_name}” " * bool(entry.display_name) + f"by {entry.owner.username}"
