"""Runs Harbor's command as a visitor of the Hub, apart from the site's secrets and the operator's login."""

import os
import re
import shutil
import signal
import site
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from registries import limits
from registries.documents import read_file
from registries.published import RegistryError
from registries.task_files import SizeLimit
from registries.unpacking import scratch_folder
from wording import cut

# Older ones are untried, and might leave out a task that they may not see.
OLDEST = (0, 26)
_ADVICE = (
    "Run `uv tool install --upgrade harbor` as the user that runs the site and its workers, or set HARBOR to the "
    "program's path. A dataset.toml can be imported without Harbor"
)
# The only variables that Harbor inherits: those needed to start it and to reach the Hub.
_KEPT = re.compile(
    r"PATH|LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|(?i:(https?|all|no)_proxy)|HARBOR_SUPABASE_(URL|PUBLISHABLE_KEY)"
)
# Harbor's own "Error: …", or the last line of a traceback.
_COMPLAINT = re.compile(r"^[ |]*(?:Error:|(?:\w+\.)*(?=\w+(?:Error|Timeout)\b))(.*)", re.MULTILINE)


class NoHarbor(RegistryError):
    """It is not installed, too old or broken."""


class HarborFailed(RegistryError):
    """The message is what Harbor said."""


@contextmanager
def installed_harbor() -> Iterator["Harbor"]:
    """All that it writes is removed afterwards."""
    program = _find()
    with scratch_folder() as home:
        harbor = Harbor(program, home)
        try:
            version = re.search(rb"^(\d+)\.(\d+)\S*", harbor.run("--version"), re.MULTILINE)
        except (OSError, HarborFailed) as error:
            raise NoHarbor(f"{program} does not run, or is too old ({error}). {_ADVICE}") from error
        if not version or (int(version[1]), int(version[2])) < OLDEST:
            found = f"is {version[0].decode()}" if version else "gives no version"
            raise NoHarbor(
                f"reading it needs Harbor {OLDEST[0]}.{OLDEST[1]} or later, and {program} {found}. {_ADVICE}"
            )
        yield harbor


def _find() -> str:
    """A service's PATH often lacks both the site's own environment and the folder that uv installs into."""
    folders = [*os.get_exec_path(), os.path.dirname(sys.executable), os.path.expanduser("~/.local/bin")]
    given = os.environ.get("HARBOR")
    if program := shutil.which(os.path.expanduser(given or "harbor"), path=os.pathsep.join(folders)):
        return os.path.abspath(program)
    fault = f"and HARBOR is {given}, which is no program" if given else "which is not installed"
    raise NoHarbor(f"reading it needs Harbor, {fault}. {_ADVICE}")


class Harbor:
    def __init__(self, program: str, home: Path) -> None:
        self.program, self.home = program, home
        self.deadline = time.monotonic() + limits.HARBOR_SECONDS
        self.environment = {name: value for name, value in os.environ.items() if _KEPT.fullmatch(name)} | {
            "HOME": str(home),
            "TMPDIR": str(home),
            # Where `pip install --user` puts it, which Python would look for under the new HOME.
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONUTF8": "1",
            # Harbor would load any .env above its own folder, which may be the site's or hold a key.
            "PYTHON_DOTENV_DISABLED": "1",
            "HARBOR_API_KEY": "",
            "HARBOR_TELEMETRY": "0",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            # Errors as plain, unwrapped lines.
            "COLUMNS": "2000",
            "TYPER_STANDARD_TRACEBACK": "1",
        }

    def run(self, *arguments: str, meanwhile: Callable[[], None] = lambda: None) -> bytes:
        """Returns what it printed."""
        output, errors = self.home / "stdout", self.home / "stderr"
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            process = subprocess.Popen(
                [self.program, *arguments],
                cwd=self.home,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        with process:
            try:
                self._watch(process, meanwhile)
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        printed = read_file(output, limits.DOCUMENT_BYTES)
        if process.returncode:
            said = (printed + b"\n" + read_file(errors, limits.DOCUMENT_BYTES)).decode(errors="replace")
            complaint = "".join(_COMPLAINT.findall(said)[-1:]).strip()
            raise HarborFailed(cut(complaint, 300) or f"it ended with status {process.returncode}")
        return printed

    def _watch(self, process: subprocess.Popen[bytes], meanwhile: Callable[[], None]) -> None:
        pause = 0.5
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(pause)
            if (started := time.monotonic()) > self.deadline:
                raise RegistryError(f"Harbor took longer than {limits.HARBOR_SECONDS:,} seconds")
            self._check_size()
            meanwhile()
            # However many files there are, counting them takes at most a fifth of the time.
            pause = max(0.5, 4 * (time.monotonic() - started))

    def _check_size(self) -> None:
        limit = SizeLimit(limits.DATASET_FILES, limits.DATASET_BYTES)
        for folder, _, names in os.walk(self.home):
            for name in names:
                # Harbor removes each archive once it is unpacked.
                with suppress(FileNotFoundError):
                    limit.add(os.lstat(os.path.join(folder, name)).st_size)
