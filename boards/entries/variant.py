"""The settings that tell an entry from others of its agent and model, in a few words."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from boards.formatting import with_the_rest
from boards.jobfiles.settings import as_text
from boards.jobfiles.values import fingerprint
from catalog.hashes import REDACTED

MOST_SETTINGS, LONGEST_SETTING = 4, 40
EFFORT = re.compile("effort|reasoning|thinking", re.IGNORECASE)
# These say nothing about the agent, and should not spread.
ADDRESS_OR_SECRET = re.compile(r"://|(^|[._])(base|url|host|endpoint|key|token|password|secret)=", re.IGNORECASE)
# Their names add nothing to those of the settings in them.
WRAPPER = re.compile(r"(kwargs|extra_body|config|params)$")


def variant_of(settings: Mapping[str, list[str]]) -> str:
    """It depends on no other entry, so it reads the same everywhere. What is not shown is hashed, and still differs."""
    given = {each for name, values in settings.items() if values for each in _of_the_agent(name, values[0])}
    given = {each for each in given if REDACTED not in each}
    short = (each for each in given if len(each) <= LONGEST_SETTING and each.isprintable())
    plain = (each for each in short if not ADDRESS_OR_SECRET.search(each))
    shown = sorted(plain, key=lambda each: (not EFFORT.search(each), each))[:MOST_SETTINGS]
    return with_the_rest(shown, sorted(given.difference(shown)))


def _of_the_agent(name: str, value: str) -> Iterator[str]:
    kind, _, key = name.removeprefix("agent.").partition(".")
    if not name.startswith("agent.") or name == "agent.kwargs.version":
        return
    if kind == "kwargs" or (kind == "env" and EFFORT.search(key)):
        yield from _flat(key, value)
    elif kind in ("skills", "mcp_servers"):
        yield f"{kind}#{fingerprint(value)[:4]}"


def _flat(name: str, value: str) -> list[str]:
    """A kwarg such as `llm_kwargs` holds the settings that matter."""
    with suppress(ValueError, RecursionError):
        if isinstance(inner := json.loads(value), dict):
            prefix = "" if WRAPPER.search(name) else f"{name}."
            return [each for key, it in inner.items() for each in _flat(prefix + key, as_text(it))]
    return [f"{name}={value}"]
