"""What a job tells of its runner's machine and is no key: home folders, local datasets and parts of addresses."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from boards.jobfiles.values import Json, mapping, posix_path, sequence
from catalog.hashes import REDACTED
from redaction.named import SHORTEST

MOST_HOMES = 10
# Sandboxes have these users too, so only the runner's own folder inside such a home is hidden.
_SANDBOX_USERS = {"agent", "app", "coder", "dev", "git", "node", "nonroot", "runner", "sandbox", "ubuntu", "user"}
_NAME = r"""[^/\\\s"':*?<>|]{1,64}"""
_HOME = re.compile(rf"(?P<home>(?:/{_NAME}){{0,3}}?/(?i:home\d*|homes|users|scratch|u)/(?P<user>{_NAME}))(?:/{_NAME})?")
# Only macOS and Windows have these, so no sandbox's output is taken for the runner's.
_DESKTOP_HOME = re.compile(
    rf"(?:(?<![\w./-])|(?<=file://)|(?<=/mnt/[a-z]))/Users/({_NAME})/"
    rf"|\b[A-Za-z]:[/\\]+Users[/\\]+({_NAME}(?: {_NAME}){{0,2}}?)[/\\]"
)
_OF_HARBOR = re.compile(r'File "(/[^"]{1,500})/harbor/')
_PATH_KEYS = ("_dir", "_uri", "path", "paths", "source", "extra_docker_compose", "skills")


class Homes:
    """Collects the runner's home folders, each in the forms in which it is written. Their names are people's."""

    def __init__(self) -> None:
        self._found: dict[str, None] = {}

    def __iter__(self) -> Iterator[str]:
        for home in list(self._found)[:MOST_HOMES]:
            # Claude Code names a project's folder after its path, with hyphens.
            yield from (home, unquote(home), unquote(home).replace("/", "\\"), home.replace("/", "-") + "-")

    def read_settings(self, value: object, key: str = "") -> None:
        """An `env` or `kwargs` may name the sandbox's folders, and only a mount's `source` is the runner's."""
        if isinstance(value, dict):
            for name, each in value.items():
                self.read_settings(each, key if key in ("env", "kwargs", "artifacts") else name)
        elif isinstance(value, list):
            for each in value:
                self.read_settings(each, key)
        elif isinstance(value, str):
            (self.read_path if key.endswith(_PATH_KEYS) else self.read_text)(value)

    def read_trial(self, config: Json, result: Json) -> None:
        for path in (result.get("trial_uri"), config.get("trials_dir"), mapping(config.get("task")).get("path")):
            if isinstance(path, str):
                self.read_path(path)
        for stage in (result, *sequence(result.get("step_results"))):
            for words in mapping(mapping(stage).get("exception_info")).values():
                if isinstance(words, str):
                    self.read_text(words)

    def read_path(self, path: str) -> None:
        """A path that is known to be the runner's."""
        self._read_desktop_homes(path)
        if (found := _HOME.match(path.removeprefix("file://"))) and "/Users/" not in found["home"]:
            self._found[found[0] if found["user"] in _SANDBOX_USERS else found["home"]] = None

    def read_text(self, words: str) -> None:
        """An error or a log, which may quote a sandbox too."""
        self._read_desktop_homes(words)
        for path in dict.fromkeys(_OF_HARBOR.findall(words)):
            self.read_path(path)

    def _read_desktop_homes(self, words: str) -> None:
        if "Users" in words:
            for found in _DESKTOP_HOME.finditer(words):
                self._found[f"/Users/{found[1] or found[2]}"] = None


def private_values(config: Json) -> Iterator[str]:
    """The parts of registry addresses to hide: credentials, query, fragment, and paths on the runner's machine."""
    for dataset in map(mapping, sequence(config.get("datasets"))):
        places = [dataset.get(key) for key in ("registry", "registry_url", "registry_path", "repo", "path")]
        for place in (*places, *mapping(dataset.get("registry")).values()):
            if isinstance(place, str):
                yield from (part for part in _private_parts(place) if len(part) >= SHORTEST)
        if len(file := posix_path(dataset.get("registry_path"))) >= SHORTEST and "/" in file:
            yield file


def _private_parts(place: str) -> list[str]:
    if local := re.fullmatch(r"(?:file://|oci-layout:)?((?:[/\\~]|[A-Za-z]:[/\\]).*)", place):
        return [local[1]]
    # The client has hidden the credentials, and urlsplit would take the brackets for an IPv6 address.
    place = place.replace(f"{REDACTED}@", "")
    try:
        url = urlsplit(place if "://" in place else f"//{place}")
    except ValueError:
        return []
    user, tail = url.netloc.rpartition("@")[0], url.query or url.fragment
    # A user name or a short query could also be ordinary text, so each is matched with the characters next to it.
    in_place = [f"{user}@" if user else "", place[place.rfind(tail) - SHORTEST :] if 0 < len(tail) < SHORTEST else ""]
    return [*in_place, url.password or "", url.query, url.fragment]
