"""Finds a password that is given to a command. It may be short, or a plain word."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from .keys import Span, compile_linear

# A command's flags are looked for in this many bytes after its name.
LONGEST_COMMAND = 4000

_QUOTE = r"""\\*["']"""
# In a shell, or between the items of a list of arguments.
_SPACE = rf"(?: +|{_QUOTE}, ?)"
_BARE = r"""[^\s"'\\`$<{\[*=-][^\s"'\\`]{0,200}"""
_VALUE = rf"""(?:{_QUOTE}([^"'\\\r\n$<{{\[*,:)\s][^"'\\\r\n]{{0,200}}){_QUOTE}|({_BARE}))"""
_USER = r"[\w.@+${}-]{0,100}"
_OF_A_USER = rf"""(?:{_QUOTE}{_USER}:([^"'\\\r\n$<{{\[*][^"'\\\r\n]{{0,200}}){_QUOTE}|{_USER}:{_VALUE})"""

_ANY_COMMANDS = compile_linear(
    rf"(?:\B--(?:[a-z]+-)*pass(?:word|wd|phrase)?(?:=|{_SPACE})|(?:PGPASSWORD|SSHPASS|MYSQL_PWD)="
    rf"|\B-(?:k|pass|passin|passout) pass:){_VALUE}"
)
_FLAGS = {
    "curl": rf"""[\s"'](?:-[a-zA-Z]{{0,8}}[uU]{_SPACE}?|--(?:proxy-)?user(?:=|{_SPACE})){_OF_A_USER}""",
    "sshpass": rf"""^(?:{_SPACE}["']?)-p{_SPACE}?{_VALUE}""",
    "mysql|mysqldump|mysqladmin|mariadb": rf" -p{_VALUE}",
    "login|mongo|mongosh|mongodump": rf"""[\s"']-p{_SPACE}{_VALUE}""",
    "redis-cli": rf"""[\s"']-a{_SPACE}{_VALUE}""",
}
_FLAG_OF = {name.encode(): re.compile(flag.encode()) for names, flag in _FLAGS.items() for name in names.split("|")}
_COMMAND = compile_linear(rf"""(?:\b|\\[nt])({"|".join(_FLAGS)})(?: |{_QUOTE},)""")
# A line's end, also as JSON writes it, unless a backslash continues the line.
_END = re.compile(rb"(?<!\\)(?:\n|\\n)| &&| \|")
# As a usage line or a sentence goes on after the flag's name.
_NO_PASSWORD = re.compile(
    rb"(?:[A-Z_]+|[a-z]{1,3}|option|flag|argument|parameter|value|switch|Password|string|with|when|from)[\].,:;)]*|\W+"
)


def password_spans(data: bytes) -> Iterator[Span]:
    for match in _ANY_COMMANDS.finditer(data):
        start, end = match.span(match.lastindex)
        is_code = data.endswith((b",", b", "), 0, start)
        if not is_code and not (data.endswith(b" ", 0, start) and _NO_PASSWORD.fullmatch(data, start, end)):
            yield Span(start, end, match.start())
    commands = chain((match.span(1) for match in _COMMAND.finditer(data)), [(len(data), 0)])
    for (start, end), (following, _) in pairwise(commands):
        arguments = _END.split(data[end : min(end + LONGEST_COMMAND, following)], 1)[0]
        for flag in _FLAG_OF[data[start:end]].finditer(arguments):
            yield Span(end + flag.start(flag.lastindex or 0), end + flag.end(flag.lastindex or 0), start)
