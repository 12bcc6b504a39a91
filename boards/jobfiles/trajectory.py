"""An ATIF trajectory as a conversation. Anything unexpected in it is shown as JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from boards.jobfiles.secrets import Secrets
from boards.jobfiles.trajectory_files import PlacedStep, is_copied
from boards.jobfiles.values import amount, mapping, moment, sequence

SOURCES = ("system", "user", "agent")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True)
class Block:
    kind: str
    title: str
    text: str
    is_cut: bool


@dataclass(frozen=True)
class Step:
    number: int
    source: str
    at: datetime | None
    cost_usd: float | None
    blocks: list[Block]
    n_left_out: int
    is_copied: bool
    sub_agent: str

    @property
    def is_cut(self) -> bool:
        return self.n_left_out > 0 or any(block.is_cut for block in self.blocks)


def read_step(number: int, placed: PlacedStep, secrets: Secrets, length: int, most_blocks: int) -> Step:
    """Each block holds at most `length` characters."""
    step = mapping(placed.document)
    parts = [part for part in _parts(placed.document) if part[2] not in (None, "", []) or part[0] == "call"]
    blocks = []
    for kind, title, value in parts[:most_blocks]:
        whole = _COLOUR.sub("", _as_text(value))
        blocks.append(Block(kind, secrets.hide(_as_text(title), 100), secrets.hide(whole, length), len(whole) > length))
    return Step(
        number=number,
        source=step["source"] if step.get("source") in SOURCES else "other",
        at=moment(step.get("timestamp")),
        cost_usd=amount(mapping(step.get("metrics")).get("cost_usd")),
        blocks=blocks,
        n_left_out=len(parts) - len(blocks),
        is_copied=is_copied(step),
        sub_agent=placed.sub_agent and secrets.hide(placed.sub_agent, 100),
    )


def _parts(step: object) -> Iterator[tuple[str, object, object]]:
    if not isinstance(step, dict):
        yield "output", "Not a step", step
        return
    yield "reasoning", "Reasoning", step.get("reasoning_content")
    yield "message", "", step.get("message")
    for call in map(mapping, sequence(step.get("tool_calls"))):
        yield "call", call.get("function_name") or "tool", _arguments(call.get("arguments"))
    for result in sequence(mapping(step.get("observation")).get("results")):
        yield "output", "Output", result.get("content") if isinstance(result, dict) else result


def _arguments(arguments: object) -> str:
    """One argument per line. Text is shown unquoted, since commands and patches are hard to read as JSON."""
    if not isinstance(arguments, dict):
        return _json(arguments)
    return "\n".join(f"{name}: {_json(value)}" for name, value in arguments.items())


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_content_part, value))
    return _json(value)


def _content_part(part: object) -> str:
    fields = mapping(part)
    if isinstance(fields.get("text"), str):
        return str(fields["text"])
    if fields.get("type") in ("image", "audio"):
        return f"[{fields['type']}: {_json(mapping(fields.get('source')).get('path'))[:200]}]"
    return _json(part)


def _json(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "[nested too deeply to show]"
