"""Reads settings from the environment, and says which one is wrong."""

import re
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from django.core.management.utils import get_random_secret_key

env = environ.Env()


def whole_number(name: str, default: int, least: int = 1) -> int:
    value = env.str(name, "") or str(default)
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def one_line(name: str, longest: int) -> str:
    """For text that goes into headers, which a line break would end."""
    value = re.sub(r"[\s\x00-\x1f\x7f]+", " ", env.str(name, "")).strip()
    if len(value) > longest:
        raise ImproperlyConfigured(f"{name} must have at most {longest} characters, not {len(value)}.")
    return value


def required(name: str, by: str) -> str:
    """`by` is the setting that needs this one, or empty where none does."""
    if not (value := env.str(name, "")) and by:
        raise ImproperlyConfigured(f"{name} must be set, since {by} is.")
    return str(value)


def choice(name: str, default: str, *others: str) -> str:
    value: str = env.str(name, "") or default
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be {' or '.join((default, *others))}, not {value!r}.")
    return value


def switch(name: str, default: bool) -> bool:
    value = env.str(name, "").lower() or str(default).lower()
    if value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ("1", "true", "yes", "on")


def url(name: str, default: str, *schemes: str) -> str:
    value: str = env.str(name, "") or default
    # No message repeats the value: it may hold a password.
    if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ImproperlyConfigured(f"{name} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}.")
    try:
        urlsplit(value).port  # noqa: B018
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} has a bad host or port. Percent-encode any / ? # in its password."
        ) from None
    return value


def origin(name: str, default: str) -> str:
    value = url(name, default, "http", "https").rstrip("/")
    parts = urlsplit(value)
    if not parts.hostname or value != f"{parts.scheme}://{parts.netloc}":
        raise ImproperlyConfigured(f"{name} must be a scheme and a host, such as https://leaderboard.example.org.")
    return value


def data_dir(default: Path) -> Path:
    folder = Path(env.str("HBENCH_DATA_DIR", "") or default).expanduser().resolve()
    try:
        (folder / "tmp").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"HBENCH_DATA_DIR must be a folder that can be written: {error}") from error
    return folder


def generated_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # Of several processes that start at once, the first to link its finished file wins.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(get_random_secret_key())
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text()


def contact(name: str) -> str:
    value = env.str(name, "").strip().removeprefix("mailto:")
    if value and not re.fullmatch(r"https?://\S+|[^\s@:/]+@[^\s@:/]+", value):
        raise ImproperlyConfigured(f"{name} must be an email address, or a URL that starts with https://.")
    return str(value)
