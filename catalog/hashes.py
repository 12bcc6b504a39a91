"""Compares the hashes that a job gives for a task with the catalog's. Pure functions."""

# What the runners write in place of a secret, wherever in a trial's files it stands.
REDACTED = "[REDACTED]"
# A task that has no digest in its job is identified by this and its result's `task_checksum`.
CHECKSUM = "checksum:"
FEWEST_DIGITS = 32


def is_usable_checksum(checksum: str) -> bool:
    digits = checksum.replace(REDACTED, "")
    is_whole = len(digits) == 64 or (digits != checksum and FEWEST_DIGITS <= len(digits) < 64)
    return is_whole and not digits.strip("0123456789abcdef")


def checksum_matches(seen: str, known: str) -> bool:
    return bool(known) and (seen == known or (is_usable_checksum(seen) and fits(seen, known)))


def fits(pattern: str, value: str) -> bool:
    """Whether `value` is `pattern` with any text for each redaction. A regular expression could backtrack."""
    first, *rest = pattern.split(REDACTED)
    if not rest:
        return pattern == value
    *middle, last = rest
    position = len(first)
    for piece in middle:
        position = value.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return value.startswith(first) and value.endswith(last) and position <= len(value) - len(last)
