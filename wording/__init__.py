"""Phrases that messages share."""

from collections.abc import Iterable


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cut(words: str, length: int) -> str:
    return words if len(words) <= length else words[: length - 1] + "…"


def few(names: Iterable[str], limit: int = 3, n_omitted: int = 0) -> str:
    """The first few distinct names, and how many more there are. `n_omitted` counts those not among `names`."""
    distinct = sorted(set(names))
    shown = ", ".join(cut(name, 120) for name in distinct[:limit])
    n_more = len(distinct[limit:]) + n_omitted
    return f"{shown} and {n_more:,} more" if n_more else shown


def size(n_bytes: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if n_bytes >= scale:
            return f"{n_bytes / scale:.1f}".removesuffix(".0") + f" {unit}"
    return count(n_bytes, "byte")
