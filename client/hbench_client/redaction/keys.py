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
    """RE2 has no look-ahead and no count above 1,000. Without them a rule takes the key to its end.

    Its groups stop capturing, since `key_spans` goes by their numbers.
    """
    pattern = re.sub(r"(?<!\\)\((?!\?)", "(?:", rule.pattern)
    return re.sub(r"(\{\d+),\d+\}\(\?!\\w\)|\(\?!\\w\)", lambda end: f"{end[1]},}}" if end[1] else "", pattern)


_SHAPES = (*_OWN_SHAPES, *(_for_re2(rule) for detector in _DETECTORS for rule in detector.denylist))
_ANY_SK = r"sk-[\w-]{20,}"
# Many words end in sk, so directly after a letter or digit a key must show more.
_SURE_SK = r"sk-(?:ant|proj|or|svcacct|admin)-[\w-]{36,}"
_UNBROKEN_SK = r"sk-[A-Za-z0-9]{20,}[\w-]*"
_KEY = compile_linear(
    f"{_START}({'|'.join((_ANY_SK, *_SHAPES))})|[A-Za-z0-9](?:({_SURE_SK})|({'|'.join((_UNBROKEN_SK, *_SHAPES))}))"
)
_ENDS_IN_SK = re.compile(rb"(?:ta|di|ri|ma|de|fla|da|kio|\ba)sk\Z", re.IGNORECASE)
_LONGEST_WORD = 80
_BASE64 = re.compile(rb"[\w-]{%d}[_-]" % (_LONGEST_WORD - 1))
_LAST_WORD = re.compile(rb"(?<![\w+/-])[\w+/-]*+\Z")
_PIECES = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


class Span(NamedTuple):
    """The secret lies from `start` to `end`. The match that found it begins at `context`."""

    start: int
    end: int
    context: int


def key_spans(data: bytes) -> Iterator[Span]:
    for match in _KEY.finditer(data):
        start, end = match.span(match.lastindex)
        if match[1]:
            is_key = not (end - start < 200 and _ONLY_WORDS.fullmatch(match[1])) and not _is_in_base64(data, start)
        else:
            is_key = looks_random(match[2]) if match[2] else _follows_a_word(data, start, end)
        if is_key:
            yield Span(start, end, match.start())


def _is_in_base64(data: bytes, start: int) -> bool:
    """Its form for URLs has hyphens, so the start of a key turns up in it, as in a model's encrypted reasoning."""
    before = data[max(start - _LONGEST_WORD, 0) : start]
    return bool(_BASE64.fullmatch(before)) and looks_random(before)


def _follows_a_word(data: bytes, start: int, end: int) -> bool:
    """Or a number, but not other random text."""
    word = _LAST_WORD.search(data, max(start - _LONGEST_WORD, 0), start)
    if not word or (looks_random(word[0]) and word[0].strip(b"0123456789abcdef")) or data[end : end + 1].isalnum():
        return False
    return len(set(data[start:end])) > 8 and not _ENDS_IN_SK.search(word[0] + data[start : start + 2])


def looks_random(value: bytes) -> bool:
    """Unlike an identifier, a path or a date, a key changes between digits, capitals and small letters very often."""
    words = [pieces for word in re.split(rb"[^A-Za-z0-9]", value[:256]) if (pieces := _PIECES.findall(word))]
    n_changes, n_characters = sum(len(pieces) - 1 for pieces in words), min(len(value), 256)
    return n_changes >= 3 and n_changes * 6 >= n_characters


def is_text(start: bytes) -> bool:
    """Git's test for a text file. Keys cannot be redacted in a binary file, so those are not public."""
    return b"\0" not in start[:8000]
