"""Finds API keys by their shape. The patterns use RE2, which takes linear time on any text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import re2
from detect_secrets.plugins.azure_storage_key import AzureStorageKeyDetector
from detect_secrets.plugins.gitlab_token import GitLabTokenDetector
from detect_secrets.plugins.mailchimp import MailchimpDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.telegram_token import TelegramBotTokenDetector

# How many bytes to read past the end of a piece of text, so that a key on the boundary is still found.
REACH = 2**14

# In JSON, URLs and terminal output, a word can start right after a letter: \nsk-…, %20sk-…, ESC[0msk-….
_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-9A-Fa-f]{2}|\[[0-9;?]*[A-Za-z]|\(B)"
# detect-secrets knows few providers of models and sandboxes, and only the start of a private key.
_OWN_SHAPES = (
    r"sk-[\w-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"(?:gh[pousr]|hf|gsk|npm|r8|e2b|dtn|fw|pplx|csk|xai)[_-][A-Za-z0-9]{30,}",
    r"(?:github_pat_|glpat-|hbs_|xox[abeprs]-|nvapi-|tgp_v1_|dckr_pat_|pypi-AgE|ya29\.)[\w-]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"AIza[\w-]{30,}",
    r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\\rn]*[A-Za-z0-9+/=\\]{16,}|\s*[\w-]+: \S+)+[\s\\rn]*[\w+/=]*",
)
# Its other detectors match hashes and ordinary words, or what the shapes above already do.
_DETECTORS: tuple[Any, ...] = (
    *(AzureStorageKeyDetector, GitLabTokenDetector, MailchimpDetector, SendGridDetector),
    *(SlackDetector, SquareOAuthDetector, TelegramBotTokenDetector),
)
# Such as scikit-learn's class name sk-toggleable__label-arrow.
_ONLY_WORDS = re.compile(rb"sk(?!-(?:ant|proj|or|live|test|svcacct|admin)-)(?:[-_]+(?:[a-z]{1,15}|\d{1,4}))+-*")


def compile_linear(pattern: str) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern.encode(), options)


def _for_re2(rule: re.Pattern[str]) -> str:
    """RE2 has no look-ahead and no count above 1,000. Without them a rule takes the key to its end."""
    return re.sub(r"(\{\d+),\d+\}\(\?!\\w\)|\(\?!\\w\)", lambda end: f"{end[1]},}}" if end[1] else "", rule.pattern)


_SHAPES = (*_OWN_SHAPES, *(_for_re2(rule) for detector in _DETECTORS for rule in detector.denylist))
_KEY = compile_linear(f"{_START}({'|'.join(_SHAPES)})")


class Span(NamedTuple):
    """The secret lies from `start` to `end`. The match that found it begins at `context`."""

    start: int
    end: int
    context: int


def key_spans(data: bytes) -> Iterator[Span]:
    for match in _KEY.finditer(data):
        if not (len(match[1]) < 200 and _ONLY_WORDS.fullmatch(match[1])):
            yield Span(match.start(1), match.end(1), match.start())


def is_text(start: bytes) -> bool:
    """Git's test for a text file. Keys cannot be redacted in a binary file, so those are not public."""
    return b"\0" not in start[:8000]
