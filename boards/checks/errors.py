"""Whose fault a trial's error was, by the name of the runner's exception."""

from enum import StrEnum

ONLY_IN_HBENCH = "AgentCostLimitError"
# An agent that ends with one of these has had its attempt. A trial with any other error may be run again.
ENDS_AN_ATTEMPT = (
    *("AgentTimeoutError", "NonZeroAgentExitCodeError", "ContextWindowExceededError", "ContextLengthExceededError"),
    *("OutputTokenExceededError", "OutputLengthExceededError", "AgentSafetyRefusalError"),
    *("ContentPolicyViolationError", ONLY_IN_HBENCH),
)


class Cause(StrEnum):
    AGENT = "the agent's own"
    INFRASTRUCTURE = "infrastructure"


def cause_of(error: str) -> Cause:
    return Cause.AGENT if error in ENDS_AN_ATTEMPT else Cause.INFRASTRUCTURE
