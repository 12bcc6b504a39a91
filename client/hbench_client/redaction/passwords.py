"""Finds a password that is given to a command. It may be short, or a plain word."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from .keys import Span, compile_linear

# A command's flags are looked for in this many bytes after its name.
LONGEST_COMMAND = 4000

_QUOTE = r"""\\*["']"""
# Between the items of a list of arguments, up to the next one's quote.
_COMMA = rf"{_QUOTE},\s{{0,80}}"
_SPACE = rf"(?: +|{_COMMA})"
# No variable or placeholder, and nothing that follows the end of a string in JSON.
_FIRST = r"""[^\s"'\\`$<{}\[\]*,:)=-]"""
_QUOTED = rf"""({_FIRST}[^"'\\\r\n]{{0,200}}){_QUOTE}"""
_VALUE = rf"""(?:{_QUOTE}{_QUOTED}|({_FIRST}[^\s"'\\`]{{0,200}}))"""
_USER = r"[\w.@+${}-]{0,100}"
# Some APIs take their key as the user, with no password.
_OF_A_USER = rf"""(?:{_QUOTE}{_USER}:{_QUOTED}|{_USER}:{_VALUE}|(?:{_QUOTE})?([\w-]{{16,200}}):)"""

_OF_ANY_COMMAND = compile_linear(
    rf"(?:\B--?(?:[a-z]+[_-])*pass(?:word|wd|phrase)(?:=|{_SPACE})|\B--(?:db-|user-|admin-)?pass(?:=|{_SPACE})"
    rf"|\B-D[\w.]*[pP]assword=|(?:PGPASSWORD|SSHPASS|MYSQL_PWD)=|\B-pass(?:in|out)? pass:){_VALUE}"
)
_PIPED = compile_linear(rf"echo (?:-n )?{_VALUE} ?\| ?(?:sudo -S|\w+ login (?:[\w.:/=@-]+ ){{0,6}}--password-stdin)")
_TAKES_NO_VALUE = re.compile(rb"--?(?:[a-z]+[_-])*?(?:no|disabled?|ask|prompt|skip|without|show|generate|reset)[_-]")

# The end of a line, also as JSON writes it, unless a backslash continues it. curl's headers may have ; and | in them.
_END_OF_LINE = r"(?<!\\)(?<!\",)(?:\n|\\n)| &&"
_END = rf"{_END_OF_LINE}|[;|] | [;|]"
_FLAGS = {
    "curl": (rf"""[\s"'](?:-[a-zA-Z]{{0,8}}[uU]{_SPACE}?|--(?:proxy-)?user(?:=|{_SPACE})){_OF_A_USER}""", _END_OF_LINE),
    "sshpass": (rf"""^(?:\.exe)?{_SPACE}(?:{_QUOTE})?-p{_SPACE}?{_VALUE}""", _END),
    "mysql|mysqldump|mysqladmin|mariadb": (rf"""[ "']-p{_VALUE}""", _END),
    "login|mongo|mongosh|mongodump": (rf"""[ "']-p(?!assword){_SPACE}?(?!\d+:\d){_VALUE}""", _END),
    "redis-cli": (rf"""[ "']-a{_SPACE}{_VALUE}""", _END),
}
_RULES_OF = {
    name.encode(): [re.compile(rule.encode()) for rule in rules]
    for names, rules in _FLAGS.items()
    for name in names.split("|")
}
_COMMAND = compile_linear(rf"""(?:\b|\\[nt])({"|".join(_FLAGS)})(?:\.exe)?(?: |{_QUOTE},)""")
# As a usage line or a sentence goes on after the flag's name.
_NO_PASSWORD = re.compile(
    rb"(?:[A-Z_]+|[a-z]{1,3}|option|flag|argument|parameter|value|switch|Password|string|with|when|from)[\].,:;)]*"
)


def password_spans(data: bytes) -> Iterator[Span]:
    for match in chain(_OF_ANY_COMMAND.finditer(data), _PIPED.finditer(data)):
        start, end = match.span(match.lastindex)
        is_prose = data.endswith(b" ", 0, start) and _NO_PASSWORD.fullmatch(data, start, end)
        if not is_prose and not _TAKES_NO_VALUE.match(data, match.start(), start) and _is_an_argument(match, data):
            yield Span(start, end, match.start())
    commands = (match.span(1) for match in _COMMAND.finditer(data) if not data.endswith(b"name ", 0, match.start(1)))
    for (start, end), (following, _) in pairwise(chain(commands, [(len(data), 0)])):
        flag, its_end = _RULES_OF[data[start:end]]
        arguments = its_end.split(data[end : min(end + LONGEST_COMMAND, following)], 1)[0]
        for match in flag.finditer(arguments):
            if _is_an_argument(match, arguments):
                yield Span(end + match.start(match.lastindex or 0), end + match.end(match.lastindex or 0), start)


def _is_an_argument(match: Any, data: bytes) -> bool:
    """After a comma, only a string is: not code, a number or the next key of an object."""
    start, end = match.span(match.lastindex)
    return not data[max(start - 81, 0) : start].rstrip().endswith(b",") and not data.startswith(b'":', end)
