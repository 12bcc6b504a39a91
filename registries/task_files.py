"""Which files of a task folder Harbor sees."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from registries import limits
from registries.documents import read_file
from registries.published import RegistryError
from wording import size

HARBOR_IGNORE = ".harborignore"
_TAKES_IGNORE_RULES = re.compile(r"(steps/[^/]+/)?(tests|solution)/")


@dataclass
class SizeLimit:
    """Counts files and their bytes, and raises when either passes its limit."""

    max_files: int
    max_bytes: int
    files: int = 0
    n_bytes: int = 0

    def add(self, n_bytes: int) -> None:
        self.files += 1
        self.n_bytes += n_bytes
        if self.files > self.max_files:
            raise RegistryError(f"it holds more than {self.max_files:,} files")
        if self.n_bytes > self.max_bytes:
            raise RegistryError(f"it holds more than {size(self.max_bytes)}")


def ignore_patterns(path: Path) -> list[str]:
    return read_file(path, limits.SMALL_DOCUMENT_BYTES).decode().splitlines()


def link_target(link: Path, root: Path) -> str:
    """The link's target, relative to `root`. A target outside `root` is an error."""
    target = Path(os.path.realpath(link))
    if not target.is_relative_to(root):
        raise RegistryError(f"the link {link.relative_to(root)} leads outside")
    return target.relative_to(root).as_posix()


class TaskFiles:
    """Harbor replaces the links of a git task with copies, and leaves those of any other task in place."""

    def __init__(self, root: Path, *, links_are_copies: bool, harborignore: bool = True) -> None:
        self.harborignore = harborignore
        self.root = root
        self.links_are_copies = links_are_copies
        self.limit = SizeLimit(limits.TASK_FILES, limits.TASK_BYTES)
        self.rules: dict[str, GitIgnoreSpec | None] = {}

    def walk(self, folder: str = "", above: tuple[str, ...] = (), linked: bool = False) -> Iterator[tuple[str, bool]]:
        """Each file's path, and whether it is inside a linked folder, which the digest skips."""
        real = os.path.realpath(self.root / folder)
        if real in above:
            raise RegistryError(f"the link {folder} leads in a circle")
        through_link = Path(real) != self.root / folder
        for entry in list(os.scandir(self.root / folder)):
            path = folder + entry.name
            is_folder = entry.is_dir()
            if self.is_ignored(path, is_folder):
                continue
            is_link = entry.is_symlink()
            if is_link or through_link:
                target = link_target(self.root / path, self.root)
                if not self.links_are_copies and self.is_ignored(target, is_folder):
                    continue
            self.limit.add(entry.stat().st_size if entry.is_file() else 0)
            if is_folder:
                hides = is_link and bool(folder) and not self.links_are_copies
                yield from self.walk(path + "/", (*above, real), linked or hides)
            elif entry.is_file():
                yield path, linked

    def is_ignored(self, path: str, is_folder: bool) -> bool:
        """As in git: the nearest rule decides, and a file in an ignored folder cannot be included again."""
        if not self.harborignore:
            return False
        parent, _, name = path.rpartition("/")
        if name == HARBOR_IGNORE:
            return True
        if not _TAKES_IGNORE_RULES.match(path):
            return False
        folder = parent
        while _TAKES_IGNORE_RULES.match(folder + "/"):
            if rules := self.rules_of(folder):
                verdict = rules.check_file(path[len(folder) + 1 :] + "/" * is_folder).include
                if verdict:
                    return True
                if verdict is not None:
                    break
            folder = folder.rpartition("/")[0]
        return self.is_ignored(parent, is_folder=True)

    def rules_of(self, folder: str) -> GitIgnoreSpec | None:
        if folder not in self.rules:
            path = self.root / folder / HARBOR_IGNORE
            self.rules[folder] = None
            if path.is_file():
                link_target(path, self.root)
                self.rules[folder] = GitIgnoreSpec.from_lines(ignore_patterns(path))
        return self.rules[folder]
