"""Shell commands that run a board's tasks. Every value is quoted, and none can pass for an option."""

import glob
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.urls import reverse

from boards.jobfiles.agents import REDACTED
from boards.jobfiles.settings import LONGEST_VALUE
from boards.models import Board, Draw, Entry
from catalog.identity import reference
from catalog.models import Release
from catalog.task_sets import Kind
from registries.addresses import HARBOR_HUB, HARBOR_REGISTRY

Option = tuple[str, str | None]
ANY_AGENT: list[Option] = [("-a", "AGENT"), ("-m", "PROVIDER/MODEL")]
_AGENT_SETTINGS = ("agent.name", "agent.import_path", "agent.model_name")
_FLAGS = {"timeout_multiplier": "--timeout-multiplier"}


@dataclass(frozen=True)
class Run:
    name: str
    version: str
    # A URL, or empty where the tasks came from a path that is not ours to show.
    registry: str
    task_names: Sequence[str] = ()
    options: Sequence[Option] = tuple(ANY_AGENT)
    from_repo: bool = False
    job_name: str = ""
    # Where hbench gets its quick draw. Harbor cannot ask for one.
    check_in: str = ""

    @property
    def is_oci(self) -> bool:
        return self.registry.startswith("oci://")

    @property
    def hbench(self) -> str:
        if self.is_oci:
            return self._command("hbench", ("--registry", self.registry), ("--lock-write", None))
        is_for_harbor = self.registry == HARBOR_HUB or self.from_repo or self.job_name
        return "" if is_for_harbor else self._command("hbench", *self._json_registry())

    @property
    def harbor(self) -> str:
        if self.check_in:
            return ""
        if self.registry in (HARBOR_REGISTRY, HARBOR_HUB):
            return self._command("harbor")
        return "" if self.is_oci else self._command("harbor", *self._json_registry())

    def _json_registry(self) -> list[Option]:
        return [("--repo" if self.from_repo else "--registry-url", self.registry)] if self.registry else []

    def _command(self, program: str, *source: Option) -> str:
        dataset = ("-d", reference(self.name, self.version)) if self.registry else ("-p", self.name)
        # The runners read task names as globs.
        tasks = [("-i", glob.escape(name)) for name in self.task_names]
        tie: list[Option] = [("--job-name", self.job_name)] if self.job_name else []
        tie += [("--quick", None), ("--check-in", self.check_in)] if self.check_in else []
        first, *rest = (_option(*option) for option in (dataset, *source, *self.options, *tie, *tasks))
        return " \\\n  ".join([f"{program} run {first}", *rest])


def _option(flag: str, value: str | None) -> str:
    if value is None:
        return flag
    joint = " " if not value.startswith("-") else "=" if flag.startswith("--") else ""
    return flag + joint + shlex.quote(value)


def best_release(board: Board) -> Release | None:
    """The release with the most digests, which is the surest way onto the board."""
    releases = Release.objects.filter(dataset=board.dataset_id).with_gaps()
    return min(releases, key=lambda release: (release.n_missing, release.address.url.startswith("oci:")), default=None)


def run_for_board(board: Board, release: Release, origin: str) -> Run:
    if board.is_quick:
        return Run(release.name, release.version, release.address.url, check_in=origin + reverse("api:check-ins"))
    names = () if board.kind == Kind.FULL else board.tasks.names
    return Run(release.name, release.version, release.address.url, names)


def run_for_draw(draw: Draw, release: Release) -> Run:
    options: list[Option] = [("-a", draw.agent), *([("-m", draw.model)] if draw.model else [])]
    return Run(release.name, release.version, release.address.url, draw.task_names, options, job_name=draw.job_name)


def run_for_entry(entry: Entry) -> Run:
    """A known dataset comes from the catalog's registry: the job's own may be private, or serve other tasks by now."""
    detail = entry.detail
    names = () if entry.board.kind == Kind.FULL else sorted(detail.digests)
    options = [*_agent_options(entry), *(option for _, option in _setting_options(detail.settings))]
    releases = Release.objects.filter(dataset=entry.board.dataset_id or 0)
    if release := next((each for each in releases if str(each) == entry.release and each.address.url), None):
        return Run(release.name, release.version, release.address.url, names, options)
    return Run(entry.dataset_name, entry.dataset_version, detail.claim.registry.url, names, options, detail.from_repo)


def settings_left_out(settings: Mapping[str, Sequence[str]]) -> list[str]:
    """Those that the commands do not carry. A stranger's `env` is among them: it could send a key anywhere."""
    carried = {*_AGENT_SETTINGS, *(name for name, _ in _setting_options(settings))}
    return [name for name in sorted(settings) if name not in carried]


def _agent_options(entry: Entry) -> Iterator[Option]:
    settings = entry.detail.settings
    yield "-a", (settings.get("agent.name") or settings.get("agent.import_path") or [entry.agent])[0]
    if entry.model:
        yield "-m", entry.model
    if entry.attempts > 1:
        yield "-k", str(entry.attempts)


def _setting_options(settings: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, Option]]:
    for name, (value, *others) in sorted(settings.items()):
        if REDACTED in value or len(value) >= LONGEST_VALUE or others:
            continue
        if name.startswith("agent.kwargs."):
            yield name, ("--ak", f"{name.removeprefix('agent.kwargs.')}={value}")
        elif name in _FLAGS:
            yield name, (_FLAGS[name], value)
