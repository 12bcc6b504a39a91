"""Whose fault a trial's error was, by the name of the runner's exception."""

from enum import StrEnum

# An agent that timed out or gave up has had its attempt. A trial with any other error may be run again.
ENDS_AN_ATTEMPT = ("AgentTimeoutError", "NonZeroAgentExitCodeError")
_MODEL_LIMITS = ("ContextWindowExceededError", "ContextLengthExceededError", "OutputTokenExceededError")
_AGENTS_OWN = (*ENDS_AN_ATTEMPT, *_MODEL_LIMITS, "OutputLengthExceededError", "AgentSafetyRefusalError")


class Cause(StrEnum):
    AGENT = "the agent's own"
    INFRASTRUCTURE = "infrastructure"


def cause_of(error: str) -> Cause:
    return Cause.AGENT if error in _AGENTS_OWN else Cause.INFRASTRUCTURE
