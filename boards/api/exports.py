"""A board's entries as CSV, JSON and Markdown, streamed."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from boards import formatting
from boards.api.serializers import FIGURES, BoardSerializer, EntrySerializer, writer
from boards.leaderboard.rows import Rows
from boards.models import Board, Entry

UNREVIEWED = "This is an unreviewed dataset. Its scores say nothing about any benchmark that it is named after."
UNOFFICIAL = "This is not the benchmark's official leaderboard."
# Programs read columns by their place, so a new figure comes after these.
CSV_COLUMNS = (
    *("rank", "agent", "agent_version", "model", "status", "score", "interval_low", "interval_high", "ties_leader"),
    *("attempts", "n_trials", "n_ungraded", "n_errors", "mean_steps", "cost_usd", "n_costed", "n_runs", "findings"),
    *("uploader", "uploaded_at", "runner", "runner_version", "example", "dataset", "task_set", "id", "url"),
    *("fixed_score", "drawn_score", "n_voided", "display_name", "standing", "cost_per_trial", "estimated_cost_usd"),
    *("n_estimated", "prices_date", "pool", "n_jobs", "n_set_aside", "n_passes", "n_passes_with_trajectory"),
    *("n_passes_flagged", "score_without_flagged", "witnessed", "n_unpublished_runs", "n_partial_trajectories"),
    *("started_at", "cost_is_estimated", "n_in_cost", "n_mispriced", "n_never_reached_model", "n_missing_evidence"),
    "variant",
)


def export(rows: Rows, kind: str, origin: str) -> StreamingHttpResponse:
    return download(FORMATS[kind][0](rows.board, rows, origin), rows.board.slug, kind)


def download(lines: Iterable[str], name: str, kind: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(lines, content_type=f"{FORMATS[kind][1]}; charset=utf-8")
    response["Content-Disposition"] = str(content_disposition_header(True, f"{name}.{kind}"))
    return response


def _csv(board: Board, entries: Iterable[Entry], origin: str) -> Iterator[str]:
    columns = dict.fromkeys(CSV_COLUMNS + FIGURES)
    yield csv_line(*columns)
    for entry in entries:
        job = entry.latest_job
        cells = entry.passes | {"findings": " ".join(found["code"] for found in entry.findings)}
        cells |= {"runner": job.runner, "runner_version": job.runner_version, "example": job.is_example}
        cells |= {"dataset": board.full_label, "task_set": board.task_set, "url": origin + entry.get_absolute_url()}
        cells |= {"uploader": entry.owner.username, "uploaded_at": f"{job.uploaded_at:%Y-%m-%dT%H:%M:%SZ}"}
        cells |= {"witnessed": entry.is_witnessed, "started_at": f"{entry.started_at:%Y-%m-%dT%H:%M:%SZ}"}
        cells |= {"prices_date": entry.prices and entry.prices["date"]}
        yield csv_line(*(cells[name] if name in cells else getattr(entry, name) for name in columns))


def csv_line(*cells: object) -> str:
    csv.writer(line := io.StringIO()).writerow(
        _without_formulas(str(cell)) if isinstance(cell, str | dict) else cell for cell in cells
    )
    return line.getvalue()


def _without_formulas(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and in some countries starts a cell at each semicolon."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])", r"\1'", re.sub(r"[\t\r\n]", " ", cell))


def _json(board: Board, entries: Iterable[Entry], origin: str) -> Iterator[str]:
    yield f'{{"board": {json.dumps(BoardSerializer(board, context={"origin": origin}).data)}, "entries": ['
    for position, entry in enumerate(entries):
        yield (",\n" if position else "\n") + json.dumps(writer(EntrySerializer)(entry, origin))
    yield "\n]}\n"


def _markdown(board: Board, entries: Iterable[Entry], origin: str) -> Iterator[str]:
    yield f"# [{_literal(board.full_label)} · {board.task_set}]({origin}{board.get_absolute_url()})\n\n"
    yield f"{UNOFFICIAL if board.is_known else UNREVIEWED}\n\n"
    yield "| Rank | Agent | Model | Score | 95% interval | Attempts | Cost | Uploader | Date |"
    yield " Version | Cost per trial | Standing |\n"
    yield "| ---: | --- | --- | ---: | ---: | ---: | ---: | --- | --- | --- | ---: | --- |\n"
    for entry in entries:
        lacks_costs = 0 < entry.n_costed < entry.n_trials - entry.n_never_reached_model
        cells = (
            entry.rank or entry.standing_label,
            f"[{_literal(entry.agent)}]({origin}{entry.get_absolute_url()})"
            + " (example)" * entry.latest_job.is_example
            + (entry.pool and f" ({formatting.n_jobs(entry)})"),
            *(_literal(entry.full_model), formatting.score(entry), formatting.interval_text(entry), entry.attempts),
            _literal(formatting.dollars(entry.cost_usd)) + " (some trials)" * lacks_costs,
            *(_literal(entry.owner.username), f"{entry.started_at:%Y-%m-%d}"),
            _literal(entry.agent_version),
            _literal(formatting.cost_per_trial(entry))
            + (f" (estimate, prices of {entry.prices['date']})" if entry.prices and entry.cost_is_estimated else ""),
            entry.standing,
        )
        yield f"| {' | '.join(map(str, cells))} |\n"


def _literal(value: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|~$]|:(?=//)", r"\\\g<0>", " ".join(value.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;")


FORMATS = {"csv": (_csv, "text/csv"), "json": (_json, "application/json"), "md": (_markdown, "text/markdown")}
