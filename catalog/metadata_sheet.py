"""Tasks' metadata as a spreadsheet: a row for each task, and a column for each key."""

import calendar
import csv
import io
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from catalog.edits import METADATA, Difference, Metadata, differences
from catalog.files import CatalogError
from catalog.metadata import MOST_BYTES, MOST_KEYS, StorableDecoder, changed, metadata_in
from catalog.models import Dataset
from wording import cut, few, size

MOST_CHANGES = 200_000
TASK_HEADING = re.compile(r"task(?:[ _]name)?(?: \(as of edit (\d{1,18})\))?|name", re.IGNORECASE)
NUMBER = re.compile(r"[-+]?\d{1,40}([.,]\d{1,40})?(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr)}
TRUTHS = {"true": True, "false": False, "yes": True, "no": False, "wahr": True, "falsch": False}
KINDS = {bool: "true or false", float: "a number without thousands separators", list: "a list", dict: "JSON"}


class Sheet(NamedTuple):
    changes: list[Difference]
    is_unicode: bool


def rows_of(dataset: Dataset) -> Iterator[list[Any]]:
    """The first heading dates the file, so that its old values do not undo later edits."""
    latest, stored = dataset.edits.values_list("pk", flat=True).first() or 0, metadata_in(dataset)
    keys = sorted(set().union(*stored.values()))
    yield [f"task (as of edit {latest})", *keys]
    for name, values in stored.items():
        yield [name, *(cell_of(values.get(key)) for key in keys)]


def cell_of(value: Any) -> str | float:
    if value is None or _kind(value) in (str, float):
        return "" if value is None else value
    return ", ".join(value) if _kind(value) is list else json.dumps(value, ensure_ascii=False)


def _kind(value: Any) -> type:
    """`list` is words with commas between them, and `dict` is anything that needs JSON."""
    if isinstance(value, list):
        return list if all(isinstance(each, str) and "," not in each for each in value) else dict
    return float if type(value) is int else type(value)


def read_sheet(dataset: Dataset, data: bytes) -> Sheet:
    """Only cells that differ count. Tasks and keys that the file lacks stay as they are."""
    stored = metadata_in(dataset)
    (text, is_unicode), names = _decoded(data), {_plain(name): name for name in stored}
    rows = _rows(text, separator := _separator(text, names))
    _, headings = next((row for row in rows if sum(map(bool, row[1])) > 1), (0, []))
    at, as_of = _task_column(headings, names)
    keys = _keys(headings, at, set().union(*stored.values()))
    later = dataset.edits.filter(pk__gt=as_of) if as_of else dataset.edits.none()
    downloaded = {(each.name, each.key): each.before for each in differences(later, METADATA)}
    kinds, changes = _column_kinds(stored), []
    for line, name, cells in _task_rows(rows, at, names):
        for column, (key, cell) in enumerate(zip_longest(keys, cells, fillvalue="")):
            if column == at or not (key or cell):
                continue
            if not key:
                raise CatalogError(f"Line {line:,} has “{cut(cell, 60)}” in a column without a heading.")
            old = stored[name].get(key)
            if _shows(cell, old) or _shows(cell, downloaded.get((name, key), old)):
                continue
            kind = kinds.get(key, str) if old is None else _kind(old)
            try:
                new = _value(cell, kind, separator)
            except (ValueError, KeyError):
                raise CatalogError(f"On line {line:,}, {key} must be {KINDS[kind]}, not “{cut(cell, 60)}”.") from None
            changes += [Difference(METADATA, name, key, old, new)] * (new != old)
        if len(changes) > MOST_CHANGES:
            raise CatalogError(f"One file can change {MOST_CHANGES:,} values. Send fewer columns at a time.")
    changed(stored, changes)
    return Sheet(changes, is_unicode)


def _decoded(data: bytes) -> tuple[str, bool]:
    if len(data) > MOST_BYTES:
        raise CatalogError(f"The file is larger than {size(MOST_BYTES)}. Send fewer columns at a time.")
    try:
        text, is_unicode = data.decode(json.detect_encoding(data)), True
    except UnicodeError:
        # What Excel's plain "CSV" is on most computers. The preview says so.
        text, is_unicode = data.decode("cp1252", "replace"), False
    if "\0" in text or (not is_unicode and "\ufffd" in text):
        raise CatalogError("This is not a CSV file that the site can read. Save it as “CSV UTF-8”.")
    return text, is_unicode


def _separator(text: str, names: Collection[str]) -> str:
    """It depends on the country, and is the one that sets task names apart."""

    def n_names(separator: str) -> tuple[int, int]:
        cells = [cell for line in first_lines for cell in line.split(separator)]
        return sum(_plain(cell.strip().strip('"')) in names for cell in cells), len(cells)

    first_lines = [line[:10_000] for line in islice(io.StringIO(text, newline=None), 20)]
    return max(",;\t", key=n_names)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """With their line numbers."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, strict=True)
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield reader.line_num, [_unguarded(cell).strip() for cell in cells]
    except csv.Error as error:
        raise CatalogError(f"Line {reader.line_num:,} cannot be read as CSV: {error}. Check its quotes.") from error


def _task_column(headings: list[str], names: Collection[str]) -> tuple[int, str | None]:
    """Its place, and the last edit before the file was downloaded."""
    found = [(at, match[1]) for at, heading in enumerate(headings) if (match := TASK_HEADING.fullmatch(heading))]
    if not found and (not headings or headings[0] in names):
        raise CatalogError("The first row must have headings: task, and then a key for each column of metadata.")
    return max(found, key=lambda each: bool(each[1]), default=(0, None))


def _keys(headings: list[str], at: int, known: Collection[str]) -> list[str]:
    if len(headings) > 1 + len(known) + MOST_KEYS:
        raise CatalogError(f"A dataset's metadata can have {MOST_KEYS} keys, and the file has {len(headings) - 1:,}.")
    spellings = {_plain(key).casefold(): key for key in known}
    keys = [each if each in known else spellings.get(_plain(each).casefold(), _plain(each)) for each in headings]
    keys[at] = ""
    if twice := [key for key, n in Counter(keys).items() if key and n > 1]:
        raise CatalogError(f"More than one column has the heading {few(twice)}.")
    if long := [key for key in keys if len(key) > 100 and key not in known]:
        raise CatalogError(f"A heading can have 100 characters: {few(long, 1)}")
    return keys


def _task_rows(
    rows: Iterator[tuple[int, list[str]]], at: int, names: dict[str, str]
) -> Iterator[tuple[int, str, list[str]]]:
    lines, exact = dict[str, int](), set(names.values())
    for line, cells in rows:
        given = "".join(cells[at : at + 1])
        if not (name := given if given in exact else names.get(_plain(given))):
            raise CatalogError(
                f"Line {line:,} names “{cut(given, 120)}”, which is no task of this dataset. "
                "If a spreadsheet has made a number or a date of a name, open the file with that column as text."
            )
        if lines.setdefault(name, line) != line:
            raise CatalogError(f"Lines {lines[name]:,} and {line:,} both name {name}.")
        yield line, name, cells


def _column_kinds(stored: Metadata) -> dict[str, type]:
    """Of the keys whose values are all of one kind."""
    kinds = defaultdict(set)
    for values in stored.values():
        for key, value in values.items():
            kinds[key].update([_kind(value)] * (value not in (None, "")))
    return {key: found.pop() for key, found in kinds.items() if len(found) == 1}


def _unguarded(cell: str) -> str:
    """Without the apostrophes that kept a spreadsheet from running it."""
    return re.sub(r"(^|;)'(?=[\s\"]*[=+\-@＝＋－＠])", r"\1", cell) if "'" in cell else cell


def _plain(text: str) -> str:
    return " ".join(_unguarded(text).split())


def _shows(cell: str, value: Any) -> bool:
    """Whether the cell is the value as it was downloaded, or as a spreadsheet rewrites it unasked."""
    written = str(cell_of(value))
    if cell == written or _plain(cell) == (written := _plain(written)):
        return True
    if written.lower() in ("true", "false"):
        return cell.isupper() and TRUTHS.get(cell.lower()) == TRUTHS[written.lower()]
    if NUMBER.fullmatch(cell) and NUMBER.fullmatch(written):
        one, other = (Decimal(each.replace(",", ".")) for each in (cell, written))
        # It saves the digits that it shows: about ten, or six with an exponent.
        tolerance = 1e-5 if "E" in cell else 1e-8 if "." in written and len(cell) > 9 else 0
        return math.isclose(one, other, rel_tol=tolerance) if tolerance else one == other
    # Which part is the day depends on the country.
    return bool(ISO_DATE.fullmatch(written) and not ISO_DATE.fullmatch(cell)) and _parts(cell) == _parts(written)


def _parts(date: str) -> list[int]:
    words = re.findall(r"[^\s,./-]+", date[:40].lower())
    return sorted(int(word) % 100 if word.isdecimal() else MONTHS.get(word[:3], -1) for word in words)


def _value(cell: str, kind: type, separator: str) -> Any:
    if not cell:
        return None
    if kind is bool:
        return TRUTHS[cell.lower()]
    if kind is float:
        # 1,500 may be one and a half. Where cells end at semicolons it is, and 1.500 is the doubtful one.
        doubtful = re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", cell)
        if not NUMBER.fullmatch(cell) or (doubtful and doubtful[1] == ("." if separator == ";" else ",")):
            raise ValueError(cell)
        return int(cell) if cell.lstrip("+-").isdecimal() else float(cell.replace(",", "."))
    if kind is list:
        return [word for each in cell.split(",") if (word := each.strip())]
    return json.loads(cell, cls=StorableDecoder) if kind is dict else cell
