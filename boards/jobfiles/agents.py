"""Tells the agents of a job apart."""

import json
from collections.abc import Sequence

from boards.jobfiles.job import Agent
from boards.jobfiles.values import Json, text, without_nulls
from catalog.hashes import REDACTED, fits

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
            matches = [agent for agent in self._agents if _fits(seen, agent)] if _is_redacted(seen) else []
            self._candidates[seen] = matches or [seen]
        return self._candidates[seen]


def without_redacted_twins(agents: Sequence[Agent]) -> list[Agent]:
    """Drops each agent that is only a copy of another with some value redacted."""
    whole = [agent for agent in agents if not _is_redacted(agent)]
    return whole + [agent for agent in agents if _is_redacted(agent) and not any(_fits(agent, each) for each in whole)]


def _is_redacted(agent: Agent) -> bool:
    return any(REDACTED in trait for trait in agent.traits)


def _fits(seen: Agent, agent: Agent) -> bool:
    # Without its quotes, the mark also stands for a number or `true`.
    return all(map(fits, (trait.replace(f'"{REDACTED}"', REDACTED) for trait in seen.traits), agent.traits))
