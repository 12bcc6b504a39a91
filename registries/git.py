"""Checks out some folders of one commit, with the same bytes on every machine."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from registries import limits
from registries.published import RegistryError
from registries.unpacking import scratch_folder
from wording import size

# The only settings copied from the machine's git configuration: those needed to reach a repository.
_ROUTING = r"^(url\..*\.insteadof|http\.(.*\.)?(proxy|sslcainfo|sslcapath)|safe\.directory)$"
_KEPT_VARIABLES = ("GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_EXEC_PATH")


@contextmanager
def checkout(url: str, commit: str, folders: Collection[PurePosixPath]) -> Iterator[tuple[Path, str]]:
    """The working tree and its commit. Without `commit`, that is the head of the default branch."""
    if not shutil.which("git"):
        raise RegistryError("git is not installed")
    if not re.fullmatch(r"\w[\w./-]*", commit := commit or "HEAD"):
        raise RegistryError(f"{commit[:80]!r} is not a commit")
    with scratch_folder() as home:
        git = _Git(home)
        git.run("init", "--quiet", "--template=")
        for key, value in _machine_routing(home):
            git.run("config", "--global", "--add", key, value)
        git.run("remote", "add", "--", "origin", url)
        git.run("sparse-checkout", "set", "--cone", "--stdin", given="".join(f"{_quoted(f)}\n" for f in folders))
        # A sparse checkout includes the files of parent folders. Their Git LFS content need not be downloaded.
        parents = {parent for folder in folders for parent in folder.parents}
        (git.tree / ".git/info/attributes").write_text("".join(f"{_quoted('/' / p / '*')} -filter\n" for p in parents))
        # Hugging Face accepts a filter, and then cannot serve the blobs that it left out.
        only_trees = [] if urlsplit(url).hostname == "huggingface.co" else ["--filter=blob:none"]
        git.run("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", *only_trees, "origin", commit)
        fetched = git.run("rev-parse", "--verify", "FETCH_HEAD^{commit}")
        git.run("checkout", "--quiet", "--detach", fetched)
        yield git.tree, fetched


def _quoted(path: PurePosixPath) -> str:
    return json.dumps(str(path), ensure_ascii=False)


def _machine_routing(folder: Path) -> list[tuple[str, str]]:
    command = ["git", "config", "--null", "--get-regexp", _ROUTING]
    listed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout
    return [(key, value) for key, _, value in (entry.partition("\n") for entry in listed.split("\0") if entry)]


class _Git:
    def __init__(self, home: Path) -> None:
        self.tree = home / "tree"
        self.tree.mkdir()
        self.deadline = time.monotonic() + limits.GIT_SECONDS
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _KEPT_VARIABLES}
        self.environment = inherited | {
            "HOME": str(home),
            "XDG_CONFIG_HOME": str(home),
            "LC_ALL": "C",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_ASKPASS": "",
            "GIT_SSH_COMMAND": f"ssh -o BatchMode=yes -o ConnectTimeout={limits.SILENT_SECONDS}",
        }
        settings = {
            "core.autocrlf": "false",
            "core.eol": "lf",
            "core.hooksPath": home / "no-hooks",
            "gc.auto": 0,
            "maintenance.auto": "false",
            "fetch.unpackLimit": 1,
            "http.lowSpeedLimit": 1,
            "http.lowSpeedTime": limits.SILENT_SECONDS,
            # Harbor runs the real files, so a pointer must never be hashed in their place.
            "filter.lfs.process": "git-lfs filter-process",
            "filter.lfs.required": "true",
        }
        self.command = ["git", *(part for key, value in settings.items() for part in ("-c", f"{key}={value}"))]

    def run(self, *arguments: str, given: str = "") -> str:
        with (listed := self.tree.with_name("input")).open("w+b") as file:
            listed.write_bytes(given.encode())
            process = subprocess.Popen(
                [*self.command, *arguments],
                cwd=self.tree,
                env=self.environment,
                stdin=file,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        with process:
            try:
                output, complaint = self.wait(process)
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode == 0:
            return output.strip()
        if "git-lfs" in complaint and not shutil.which("git-lfs"):
            raise RegistryError("some task files are kept in Git LFS. Install git-lfs to read them")
        lines = [line for line in complaint.splitlines() if line.startswith(("fatal:", "error:"))]
        raise RegistryError(f"git {arguments[0]} failed: {' '.join(lines[:2]) or complaint.strip()}")

    def wait(self, process: subprocess.Popen[str]) -> tuple[str, str]:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=0.5)
            if time.monotonic() > self.deadline:
                raise RegistryError(f"git took longer than {limits.GIT_SECONDS:,} seconds")
            # git renames a pack when it is complete.
            with suppress(FileNotFoundError):
                if sum(pack.stat().st_size for pack in self.tree.glob(".git/objects/pack/*")) > limits.DATASET_BYTES:
                    raise RegistryError(f"the download is larger than {size(limits.DATASET_BYTES)}")
