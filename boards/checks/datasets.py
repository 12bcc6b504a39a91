"""Checks of an entry against the catalog. They are made again whenever the catalog changes."""

from collections.abc import Iterator, Mapping, Sequence

from boards.checks.findings import Finding, finding
from catalog.identity import Catalog, Identity, KnownDataset, KnownRelease, ReportedDataset
from catalog.lookalikes import Likeness, Lookalike, find_lookalike, incomplete_release
from wording import count, few

CATALOG_CODES = {"checksum-mismatch", "checksum-unchecked", "catalog-incomplete", "lookalike", "reward-out-of-range"}
LINE_ENDINGS_HINT = (
    "Every digest differs although the commit is the catalogued one. Git probably changed the line endings: "
    "set core.autocrlf to false, clear the runner's task cache and run again."
)


def check_dataset(
    reported: ReportedDataset, checksums: Mapping[str, Sequence[str]], identity: Identity, catalog: Catalog, runner: str
) -> Iterator[Finding]:
    """`checksums` has, by task, the distinct `task_checksum` values of its results."""
    if identity.release:
        yield from check_checksums(checksums, runner, identity, identity.release)
    elif waiting := incomplete_release(reported, catalog):
        dataset, release = waiting
        lacking = [task for task, digest in reported.digests.items() if not release.has(task, digest)]
        yield finding(
            "catalog-incomplete",
            f"This may well be {dataset.title}, but the catalog lacks the digests of {count(len(lacking), 'task')} "
            f"of {release.ref} ({few(lacking)}). Ask a maintainer to sync the catalog; "
            "if the digests agree, the entry then moves with no new upload.",
        )
    elif lookalike := find_lookalike(reported, catalog):
        yield finding("lookalike", describe_lookalike(lookalike))


def check_checksums(
    checksums: Mapping[str, Sequence[str]], runner: str, identity: Identity, release: KnownRelease
) -> Iterator[Finding]:
    """A trial passes with either runner's checksum. It can fail only where the catalog has its own runner's."""
    own = release.hbench_checksums if runner == "hbench" else release.checksums
    unmatched = [
        task
        for task, seen in checksums.items()
        if not all(release.has_checksum(identity.task_name(task), checksum) for checksum in seen)
    ]
    if tasks := [task for task in unmatched if identity.task_name(task) in own]:
        yield finding(
            "checksum-mismatch",
            f"Trials of {count(len(tasks), 'task')} ({few(tasks)}) ran in a task folder that is not the one "
            f"catalogued for {release.short_ref}. Clear the runner's task cache, or take the files that you added "
            "out of your copy of the tasks, and run again.",
        )
    if tasks := [task for task in unmatched if identity.task_name(task) not in own]:
        yield finding(
            "checksum-unchecked",
            f"The catalog lacks {'hbench' if runner == 'hbench' else 'Harbor'}'s checksum for "
            f"{count(len(tasks), 'task')} of {release.short_ref} ({few(tasks)}), so only their digests were compared. "
            "It does not affect the rank.",
        )


def check_rewards(lowest: float | None, highest: float | None, dataset: KnownDataset | None) -> Iterator[Finding]:
    if not dataset or not dataset.reward_range or lowest is None or highest is None:
        return
    least, most = dataset.reward_range
    if outside := [f"{reward:g}" for reward in (lowest, highest) if not least <= reward <= most]:
        yield finding(
            "reward-out-of-range",
            f"A trial has the reward {outside[-1]}, but {dataset.title} is graded from {least:g} to {most:g}. "
            "Find it under the results by task, and see what wrote its reward file.",
        )


def describe_lookalike(lookalike: Lookalike) -> str:
    counts = lookalike.counts
    tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in Likeness if counts[kind] or kind != Likeness.UNCONFIRMED)
    differing = [name for name, likeness in lookalike.tasks.items() if likeness != Likeness.IDENTICAL]
    return " ".join(
        (
            f"This looks like {lookalike.dataset.title} but is another dataset. Its tasks: {tally}"
            + (f" ({few(differing)})." if differing else "."),
            *([LINE_ENDINGS_HINT] if lookalike.suggests_line_endings else []),
            f"To reach the known board, run {lookalike.release.ref} from the registry on that dataset's page.",
        )
    )
