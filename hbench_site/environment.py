"""Reads settings from the environment, and says which one is wrong."""

import tempfile
from contextlib import suppress
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured
from django.core.management.utils import get_random_secret_key

env = environ.Env()


def whole_number(name: str, default: int, least: int = 1) -> int:
    value = env.str(name, "") or str(default)
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def required(name: str) -> str:
    if not (value := env.str(name, "")):
        raise ImproperlyConfigured(f"{name} must be set too.")
    return str(value)


def switch(name: str, default: bool) -> bool:
    value = env.str(name, "").lower() or str(default).lower()
    if value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ("1", "true", "yes", "on")


def url(name: str, default: str, *schemes: str) -> str:
    value: str = env.str(name, "") or default
    if value and not value.startswith(tuple(f"{scheme}:" for scheme in schemes)):
        # The value is not repeated: it may hold a password.
        raise ImproperlyConfigured(f"{name} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}.")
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
