"""Compares the hashes that a job gives for a task with the catalog's. Pure functions."""

# The runners replace every occurrence of a secret in a trial's files with this, even inside a hash.
REDACTED = "[REDACTED]"
# A task that has no digest in its job is identified by this prefix plus its result's `task_checksum`.
CHECKSUM = "checksum:"
FEWEST_DIGITS = 32


def is_usable_hash(value: str) -> bool:
    """Whether it is 64 hex digits after any prefix, or has enough of them left beside its redactions."""
    digits = value.removeprefix("sha256:").removeprefix(CHECKSUM).replace(REDACTED, "")
    is_long_enough = FEWEST_DIGITS <= len(digits) < 64 if REDACTED in value else len(digits) == 64
    return is_long_enough and not digits.strip("0123456789abcdef")


def hash_matches(seen: str, known: str) -> bool:
    return bool(known) and (seen == known or (REDACTED in seen and is_usable_hash(seen) and fits(seen, known)))


def fits(pattern: str, value: str) -> bool:
    """Whether `value` matches `pattern`, with each redaction as a wildcard. A regular expression could backtrack."""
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
