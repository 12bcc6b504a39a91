"""Checks of an entry against the catalog. They are made again whenever the catalog changes."""

from collections.abc import Iterator, Mapping, Sequence

from boards.checks.findings import Finding, finding
from catalog.identity import Catalog, Claim, Identity, KnownRelease
from catalog.lookalikes import Likeness, Lookalike, find_lookalike, incomplete_release
from registries.wording import count, few

CATALOG_CODES = {"checksum-mismatch", "catalog-incomplete", "lookalike"}
LINE_ENDINGS_HINT = (
    "Every digest differs although the commit is the catalogued one. Git probably changed the line endings: "
    "set core.autocrlf to false, clear the runner's task cache and run again."
)


def check_dataset(
    claim: Claim, checksums: Mapping[str, Sequence[str]], identity: Identity, catalog: Catalog
) -> Iterator[Finding]:
    """`checksums` has, by task, the distinct `task_checksum` values of its results."""
    if identity.release:
        yield from checksum_mismatch(checksums, identity.release)
    elif waiting := incomplete_release(claim, catalog):
        dataset, release = waiting
        lacking = claim.digests.keys() - release.digests.keys()
        yield finding(
            "catalog-incomplete",
            f"This may well be {dataset.title}, but the catalog lacks the digests of {count(len(lacking), 'task')} "
            f"of {release.ref} ({few(lacking)}). Ask a maintainer to sync the catalog; "
            "if the digests agree, the entry then moves with no new upload.",
        )
    elif lookalike := find_lookalike(claim, catalog):
        yield finding("lookalike", describe_lookalike(lookalike))


def checksum_mismatch(checksums: Mapping[str, Sequence[str]], release: KnownRelease) -> Iterator[Finding]:
    tasks = [
        task for task, seen in checksums.items() if task in release.checksums and set(seen) != {release.checksums[task]}
    ]
    if tasks:
        yield finding(
            "checksum-mismatch",
            f"Trials of {count(len(tasks), 'task')} ({few(tasks)}) ran in a task folder that is not the one "
            f"catalogued for {release.ref}. Clear the runner's task cache and run again.",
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
