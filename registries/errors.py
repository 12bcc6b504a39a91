"""Turns whatever goes wrong while a source is read into a RegistryError that says where."""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError

from registries.published import RegistryError

# RuntimeError is what zipfile raises for encryption and unknown methods, and parsers for endless nesting.
_BAD_INPUT = (OSError, ValueError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, LZMAError)


class NotFound(RegistryError):
    """The source responded, but does not have the item or hides it from anonymous readers."""


class Unreachable(RegistryError):
    """The host is down or too slow."""


def without_credentials(text: str) -> str:
    """Drops the user, password and query of every URL in the text."""
    return re.sub(r"(://[^\s?#'\"]*)[?#][^\s'\"]*", r"\1", re.sub(r"://[^/]*@", "://", text))


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Prefixes any error's message with `what`. Nested uses give "source: task: file: reason"."""
    try:
        yield
    except (RegistryError, *_BAD_INPUT) as error:
        kind = type(error) if isinstance(error, RegistryError) else RegistryError
        reason = getattr(error, "strerror", None) or str(error)
        # The cause is left out, as a traceback in a log would show its URL in full.
        raise kind(printable(without_credentials(f"{what}: {reason[:2000]}".removesuffix(".") + "."))) from None
