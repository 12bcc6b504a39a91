"""Shell commands that run a board's tasks. Every value is quoted, and none can pass for an option."""

import glob
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from boards.models import Board
from catalog.identity import reference
from catalog.models import Release
from catalog.task_sets import Kind
from registries.addresses import HARBOR_HUB, HARBOR_REGISTRY

Option = tuple[str, str | None]
ANY_AGENT: list[Option] = [("--agent", "AGENT"), ("--model", "PROVIDER/MODEL")]


@dataclass(frozen=True)
class Run:
    name: str
    version: str
    # A URL, or empty where the tasks came from a path that is not ours to show.
    registry: str
    task_names: Sequence[str] = ()
    options: Sequence[Option] = tuple(ANY_AGENT)

    @property
    def is_oci(self) -> bool:
        return self.registry.startswith("oci://")

    @property
    def hbench(self) -> str:
        if self.is_oci:
            return self._command("hbench", ("--registry", self.registry), ("--lock-write", None))
        return "" if self.registry == HARBOR_HUB else self._command("hbench", *self._json_registry())

    @property
    def harbor(self) -> str:
        if self.registry in (HARBOR_REGISTRY, HARBOR_HUB):
            return self._command("harbor")
        return "" if self.is_oci else self._command("harbor", *self._json_registry())

    def _json_registry(self) -> list[Option]:
        return [("--registry-url", self.registry)] if self.registry else []

    def _command(self, program: str, *source: Option) -> str:
        dataset = ("--dataset", reference(self.name, self.version)) if self.registry else ("--path", self.name)
        # The runners read task names as globs.
        tasks = [("--include-task-name", glob.escape(name)) for name in self.task_names]
        first, *rest = (_option(*option) for option in (dataset, *source, *self.options, *tasks))
        return " \\\n  ".join([f"{program} run {first}", *rest])


def _option(flag: str, value: str | None) -> str:
    if value is None:
        return flag
    return f"{flag}={shlex.quote(value)}" if value.startswith("-") else f"{flag} {shlex.quote(value)}"


def best_release(board: Board) -> Release | None:
    """The release with the most digests, which is the surest way onto the board."""
    releases = Release.objects.filter(dataset=board.dataset_id).with_gaps()
    return min(releases, key=lambda release: (release.n_missing, release.address.url.startswith("oci:")), default=None)


def run_for_board(board: Board, release: Release) -> Run:
    names = () if board.kind == Kind.FULL else board.tasks.names
    return Run(release.name, release.version, release.address.url, names)
