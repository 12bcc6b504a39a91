"""Shell commands that run a board's tasks. Every value is quoted, and none can be read as an option."""

import glob
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from django.urls import reverse

from boards.jobfiles.settings import LONGEST_VALUE, as_text
from boards.models import Board, Draw, Entry
from catalog.hashes import REDACTED
from catalog.identity import reference
from catalog.models import Release
from catalog.rules import Rules
from catalog.task_sets import Kind
from registries.addresses import HARBOR_HUB, HARBOR_REGISTRY, RegistryAddress

Option = tuple[str, str | None]
ANY_AGENT: list[Option] = [("-a", "AGENT"), ("-m", "PROVIDER/MODEL")]
_AGENT_SETTINGS = ("agent.name", "agent.import_path", "agent.model_name")
_FLAGS = {"timeout_multiplier": "--timeout-multiplier"}
# These agents ship with the runner and have its version, so they refuse `--ak version`.
_BUILT_IN_AGENTS = {"oracle", "nop", "terminus", "terminus-1", "terminus-2", "computer-1", "dspy-rlm"}
# The reader's key would go to an address, and Harbor puts some values into a shell command as they are.
_NAMES_AN_ADDRESS = re.compile(
    r"(?i)(?:\b|_)(?:api_?)?(?:base(?:url)?|ur[il]|endpoint|host(?:name)?|proxy|server)s?(?:\b|_)"
)
_ADDRESS = re.compile(r"(?i)//|localhost|\d+(?:\.\d+){3}|\w\.[a-z]{2,}(?![\w-])|[a-z\]]:\d{2,5}(?![\w.-])")
_FOR_A_SHELL = re.compile(r"[$`;&|<>()'\\\r\n]")
_VERSION = re.compile(r"[vV]?\d[0-9A-Za-z.+_-]{0,63}|[0-9a-f]{7,40}")


@dataclass(frozen=True)
class Run:
    name: str
    version: str
    # A URL. Empty where the tasks came from a local path, which is private.
    registry: str
    task_names: Sequence[str] = ()
    options: Sequence[Option] = tuple(ANY_AGENT)
    from_repo: bool = False
    # In that repository: the registry file of a named dataset, or else the folder of tasks.
    repo_path: str = ""
    job_name: str = ""
    # Where hbench gets its quick draw. Harbor cannot ask for one.
    check_in: str = ""
    rules: Rules = field(default_factory=Rules)
    # The dataset's other tasks. Harbor is given these in place of `task_names` where they are fewer.
    other_names: Sequence[str] = ()
    # The upload's `pool`, `draft` and `team`.
    upload: Mapping[str, str] = field(default_factory=dict)

    @property
    def plugin(self) -> str:
        kwargs = (_option("--plugin-kwarg", f"hbench.{name}={value}") for name, value in self.upload.items())
        return " \\\n  ".join(["--plugin hbench", *kwargs])

    @property
    def is_oci(self) -> bool:
        return self.registry.startswith("oci://")

    @cached_property
    def hbench(self) -> str:
        # The builds that have --check-in have no --registry, and a folder has no name to get a draw by.
        if self.check_in and (self.is_oci or not self.registry):
            return ""
        if self.is_oci:
            return self._command("hbench", ("--registry", self.registry), ("--lock-write", None))
        is_for_harbor = self.registry == HARBOR_HUB or self.from_repo or self.job_name
        return "" if is_for_harbor else self._command("hbench", *self._json_registry())

    @cached_property
    def harbor(self) -> str:
        if self.check_in:
            return ""
        if self.registry in (HARBOR_REGISTRY, HARBOR_HUB):
            return self._command("harbor")
        return "" if self.is_oci else self._command("harbor", *self._json_registry())

    def _dataset(self) -> Iterator[Option]:
        if self.registry and self.name:
            yield "-d", reference(self.name, self.version)
        elif folder := self.name or self.repo_path:
            yield "-p", folder

    def _json_registry(self) -> Iterator[Option]:
        if self.from_repo and self.registry:
            yield "--repo", self.registry.replace("ssh://", "ssh://git@", 1)
            if self.name and self.repo_path:
                yield "--registry-path", self.repo_path
        elif self.registry:
            yield "--registry-url", self.registry

    def _command(self, program: str, *source: Option) -> str:
        # The Hub calls a task org/task, and the runners read task names as globs.
        org = self.name.partition("/")[0] + "/" if self.registry == HARBOR_HUB else ""
        excludes = program == "harbor" and 0 < len(self.other_names) < len(self.task_names)
        flag, names = ("-x", self.other_names) if excludes else ("-i", self.task_names)
        tasks = [(flag, glob.escape(name if "/" in name else org + name)) for name in names]
        tie: list[Option] = [("--job-name", self.job_name)] if self.job_name else []
        tie += [("--quick", None), ("--check-in", self.check_in)] if self.check_in else []
        first, *rest = (_option(*option) for option in (*self._dataset(), *source, *self.options, *tie, *tasks))
        return " \\\n  ".join([f"{program} run {first}", *rest])


def upload_url(origin: str, query: Mapping[str, str] | None = None) -> str:
    return shlex.quote(origin + reverse("api:uploads", query=query or None))


def _option(flag: str, value: str | None) -> str:
    if value is None:
        return flag
    joint = " " if not value.startswith("-") else "=" if flag.startswith("--") else ""
    return flag + joint + shlex.quote(value)


def best_release(board: Board) -> Release | None:
    """The release with the most digests, which is the surest way onto the board. A quick run cannot read OCI."""

    def preference(release: Release) -> tuple[bool, int, bool]:
        is_oci = release.address.url.startswith("oci:")
        return is_oci and board.is_quick, release.n_missing, is_oci  # type: ignore[attr-defined]

    return min(Release.objects.filter(dataset=board.dataset_id).with_gaps(), key=preference, default=None)


def run_for_board(board: Board, release: Release, origin: str) -> Run:
    """A quick run names the fixed tasks, and hbench swaps them for its draw."""
    names = () if board.kind == Kind.FULL else board.tasks.names
    check_in = origin + reverse("api:check-ins") if board.is_quick else ""
    return Run(
        release.name,
        release.version,
        release.address.url,
        names,
        [*ANY_AGENT, *_attempts(board.rules)],
        check_in=check_in,
        rules=board.rules,
    )


def run_for_draw(draw: Draw, release: Release) -> Run:
    options: list[Option] = [("-a", draw.agent), *([("-m", draw.model)] if draw.model else [])]
    options += _attempts(rules := release.dataset.rules)
    return Run(
        release.name,
        release.version,
        release.address.url,
        draw.task_names,
        options,
        job_name=draw.job_name,
        rules=rules,
    )


def _attempts(rules: Rules) -> list[Option]:
    return [("-k", str(rules.min_attempts))] if rules.min_attempts > 1 else []


def run_for_entry(entry: Entry) -> Run:
    """A known dataset comes from the catalog's registry: the job's own may be private, or serve other tasks by now."""
    detail, is_full = entry.detail, entry.board.kind == Kind.FULL
    options = options_of(entry)
    releases = Release.objects.filter(dataset=entry.board.dataset_id or 0)
    if release := next((each for each in releases if str(each) == entry.release and each.address.url), None):
        return Run(
            release.name, release.version, release.address.url, () if is_full else entry.task_scores.names, options
        )
    registry, names = RegistryAddress(detail.registry).url, () if is_full else sorted(detail.digests)
    run = Run(entry.dataset_name, entry.dataset_version, registry, names, options, detail.from_repo, detail.repo_path)
    if not (detail.from_repo and registry) or detail.by_name:
        return run
    # A nameless dataset is called after its `-p` if it has one, so the same flags lead to the same board.
    if "/tree/" in run.name and detail.commit and run.repo_path != ".":
        return replace(run, name="", repo_path="", registry=f"{registry}/tree/{detail.commit}/{run.repo_path}")
    return replace(run, name="", registry=reference(registry, detail.commit))


def options_of(entry: Entry) -> list[Option]:
    return [*_agent_options(entry), *(option for _, option in _setting_options(entry.detail.settings))]


def settings_left_out(settings: Mapping[str, Sequence[str]]) -> list[str]:
    """The settings that the commands omit. `env` is one: an uploader's value could send the reader's key anywhere."""
    carried = {name for name in _AGENT_SETTINGS if name in settings and "//" not in settings[name][0]}
    carried |= {name for name, _ in _setting_options(settings)}
    if (asked := _asked_version(settings)) == "latest" or _is_a_version(asked):
        carried.add("agent.kwargs.version")
    return [name for name in sorted(settings) if name not in carried]


def _agent_options(entry: Entry) -> Iterator[Option]:
    settings = entry.detail.settings
    agent = (settings.get("agent.name") or settings.get("agent.import_path") or [entry.agent])[0]
    yield "-a", "AGENT" if "//" in agent else agent
    # A model that only the trajectories name was the agent's own choice, and may not be in the form that -m takes.
    if entry.model and "agent.model_name" in settings:
        yield "-m", "PROVIDER/MODEL" if "//" in entry.model else entry.model
    if entry.attempts > 1:
        yield "-k", str(entry.attempts)
    if version := _version_to_pin(entry, agent):
        yield "--ak", f"version={version}"


def _version_to_pin(entry: Entry, agent: str) -> str:
    """What the run asked for, if that was a version, and else what it got."""
    asked = _asked_version(entry.detail.settings)
    can_pin = _BUILT_IN_AGENTS.isdisjoint((agent, entry.agent)) and not agent.startswith("acp:")
    got = as_text(entry.agent_version) if can_pin else ""
    return next(filter(_is_a_version, (asked, got)), "")


def _asked_version(settings: Mapping[str, Sequence[str]]) -> str:
    return settings.get("agent.kwargs.version", [""])[0]


def _is_a_version(value: str) -> bool:
    return bool(_VERSION.fullmatch(value[1:-1] if value[:1] == value[-1:] == '"' else value))


def _setting_options(settings: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, Option]]:
    for name, (value, *others) in sorted(settings.items()):
        if REDACTED in value or len(value) >= LONGEST_VALUE or others or name == "agent.kwargs.version":
            continue
        if _NAMES_AN_ADDRESS.search(f"{name} {value}") or _ADDRESS.search(value) or _FOR_A_SHELL.search(name + value):
            continue
        if name.startswith("agent.kwargs."):
            yield name, ("--ak", f"{name.removeprefix('agent.kwargs.')}={value}")
        elif name in _FLAGS:
            yield name, (_FLAGS[name], value)
