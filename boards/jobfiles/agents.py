"""Tells the agents of a job apart."""

import json
from collections.abc import Sequence

from boards.jobfiles.job import Agent
from boards.jobfiles.values import Json, text, without_nulls

REDACTED = "[REDACTED]"
TRAITS = ("name", "import_path", "model_name", "kwargs", "env", "base_url", "skills", "mcp_servers")


def read_agent(config: Json) -> Agent:
    if not config.get("name") and not config.get("import_path"):
        config = {**config, "name": "oracle"}
    traits = tuple(json.dumps(without_nulls(config.get(trait)) or None, sort_keys=True) for trait in TRAITS)
    return Agent(text(config.get("name") or config.get("import_path")), text(config.get("model_name")), traits)


class Roster:
    """The job's agents, and which of them a trial may belong to."""

    def __init__(self, configured: Sequence[Agent], locked: Sequence[Agent]) -> None:
        named = list(dict.fromkeys(configured or locked or [read_agent({})]))
        self._only = named[0] if len(named) == 1 else None
        self._agents = named
        self._candidates: dict[Agent, list[Agent]] = {agent: [agent] for agent in named}
        for agent in dict.fromkeys(locked):
            if self.candidates(agent) == [agent] and agent not in named:
                self._agents.append(agent)

    def __len__(self) -> int:
        return len(self._candidates)

    def candidates(self, seen: Agent) -> list[Agent]:
        if self._only:
            return [self._only]
        if seen not in self._candidates:
            redacted = any(REDACTED in trait for trait in seen.traits)
            matches = [agent for agent in self._agents if redacted and all(map(fits, seen.traits, agent.traits))]
            self._candidates[seen] = matches or [seen]
        return self._candidates[seen]


def fits(pattern: str, value: str) -> bool:
    """Whether `value` is `pattern` with any text for each redaction. A regular expression could backtrack."""
    first, *rest = pattern.split(REDACTED)
    if not rest:
        return pattern == value
    *middle, last = rest
    position = len(first)
    for piece in middle:
        position = value.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return value.startswith(first) and value.endswith(last) and position <= len(value) - len(last)
