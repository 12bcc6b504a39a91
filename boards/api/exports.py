"""A board's entries as CSV, JSON and Markdown, streamed."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from django.conf import settings
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from boards.api.markdown import markdown
from boards.api.serializers import FIGURES, BoardSerializer, CoveringSerializer, EntrySerializer, writer
from boards.models import Board, Entry

FORMATS = {"csv": "text/csv", "json": "application/json", "md": "text/markdown"}
# Programs read columns by their place, so a new figure comes after these.
CSV_COLUMNS = (
    *("rank", "agent", "agent_version", "model", "status", "score", "interval_low", "interval_high", "ties_leader"),
    *("attempts", "n_trials", "n_ungraded", "n_errors", "mean_steps", "cost_usd", "n_costed", "n_runs", "findings"),
    *("uploader", "uploaded_at", "runner", "runner_version", "example", "dataset", "task_set", "id", "url"),
    *("fixed_score", "drawn_score", "n_voided", "display_name", "standing", "cost_per_trial", "estimated_cost_usd"),
    *("n_estimated", "prices_date", "pool", "n_jobs", "n_set_aside", "n_passes", "n_passes_with_trajectory"),
    *("n_passes_flagged", "score_without_flagged", "witnessed", "n_unpublished_runs", "n_partial_trajectories"),
    *("started_at", "cost_is_estimated", "n_in_cost", "n_mispriced", "n_never_reached_model", "n_missing_evidence"),
    *("variant", "has_warning", "has_other_model", "board_has_warning"),
)
# A full run's other figures are for all of its tasks, and would be misread on this board.
COVERING_COLUMNS = (
    *("id", "agent", "agent_version", "model", "variant", "display_name"),
    *("score", "interval_low", "interval_high", "attempts", "n_voided", "has_warning", "has_other_model"),
)


def export(board: Board, rows: Iterable[Entry], kind: str, origin: str, caption: str) -> StreamingHttpResponse:
    writers = {"csv": _csv, "json": _json}
    lines = writers[kind](board, rows, origin) if kind in writers else markdown(board, rows, origin, caption)
    return download(lines, board.slug, kind)


def download(lines: Iterable[str], name: str, kind: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(lines, content_type=f"{FORMATS[kind]}; charset=utf-8")
    response["Content-Disposition"] = str(content_disposition_header(True, f"{name}.{kind}"))
    return response


def _csv(board: Board, entries: Iterable[Entry], origin: str) -> Iterator[str]:
    columns = dict.fromkeys(CSV_COLUMNS + FIGURES)
    yield csv_line(*columns)
    for entry in entries:
        cells: dict[str, Any] = {
            "dataset": board.full_label,
            "task_set": board.task_set,
            "url": origin + entry.get_absolute_url(),
        }
        cells |= {"uploader": entry.owner.username, "started_at": f"{entry.started_at:%Y-%m-%dT%H:%M:%SZ}"}
        cells |= {"board_has_warning": board.has_warning}
        cells |= {"example": entry.latest_job.is_example, **(_covering(entry) if entry.whole else _own(entry))}
        yield csv_line(
            *(cells[name] if name in cells else None if entry.whole else getattr(entry, name) for name in columns)
        )


def _own(entry: Entry) -> dict[str, Any]:
    job, codes = entry.latest_job, " ".join(found["code"] for found in entry.findings)
    cells = entry.passes | {"findings": codes, "runner": job.runner, "runner_version": job.runner_version}
    cells |= {"uploaded_at": f"{job.uploaded_at:%Y-%m-%dT%H:%M:%SZ}", "witnessed": entry.is_witnessed}
    return cells | {"prices_date": entry.prices and entry.prices["date"]}


def _covering(entry: Entry) -> dict[str, Any]:
    cells = {name: getattr(entry, name) for name in COVERING_COLUMNS}
    return cells | {"standing": "covering", "n_passes_flagged": entry.n_flagged}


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
    covering, comma = [], ""
    for entry in entries:
        if entry.whole:
            covering.append(writer(CoveringSerializer)(entry, origin))
        else:
            yield f"{comma}\n{json.dumps(writer(EntrySerializer)(entry, origin))}"
            comma = ","
    yield f'\n], "covering": {json.dumps(covering)}, "licence": {json.dumps(settings.DATA_LICENCE or None)}}}\n'
