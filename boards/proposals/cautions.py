"""What a proposal claims that may be another's. A hidden dataset is named only to a maintainer."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from boards.access.visibility import datasets_visible_to
from boards.models import Decision, Proposal
from boards.proposals.contents import Contents
from boards.proposals.moves import Move
from catalog.changes import current_catalog
from catalog.identity import follows_in, last_part
from catalog.models import Dataset
from catalog.versions import earlier_versions
from wording import count, few

if TYPE_CHECKING:
    from hbench_site.models import User


def cautions_of(proposal: Proposal, contents: Contents | None, moves: Sequence[Move], viewer: "User") -> Iterator[str]:
    datasets = {each.slug: each for each in datasets_visible_to(viewer).select_related("curator")}
    if proposal.follows and proposal.follows.slug in datasets:
        yield from _of_following(proposal, datasets[proposal.follows.slug], list(datasets.values()))
    yield from _of_known_datasets(proposal, contents, datasets)
    if taken := [move.entry.board.label for move in moves if move.entry.board.is_known]:
        yield f"It would take {count(len(taken), 'entry', 'entries')} from the boards of {few(taken)}."
    if contents and not contents.texts_at:
        yield "Its source lists digests only, so nobody can read its tasks here."
    if viewer.is_maintainer:
        yield from _for_maintainers(proposal)


def _of_following(proposal: Proposal, older: Dataset, datasets: Sequence[Dataset]) -> Iterator[str]:
    if older.curator_id != proposal.owner_id:
        yield (
            f"It claims to follow {older}, which {older.curator or 'no author'} curates. That dataset's pages would "
            "call this one its newer version, and pools would carry its trials over."
        )
    if others := [each.title for each in datasets if each.follows_id == older.pk]:
        yield f"{older} has a newer version already: {few(others)}."


def _of_known_datasets(proposal: Proposal, contents: Contents | None, datasets: dict[str, Dataset]) -> Iterator[str]:
    catalog, name = current_catalog(), contents.release.name if contents else proposal.ref.partition("@")[0]
    names, ref = {_plain(last_part(name)), _plain(str(proposal))} - {""}, contents.release.ref if contents else ""
    older = proposal.follows.slug if proposal.follows else ""
    versions = {older, *earlier_versions(older, follows_in(catalog))}
    for known in (each for each in catalog if each.slug in datasets):
        curator = datasets[known.slug].curator
        whose = f"{known.title}, which {curator} curates" if curator else known.title
        if any(each.ref == (ref or proposal.ref) for each in known.releases):
            yield f"{ref or proposal.ref} is a release of {whose}. This needs another name or version to be added."
        elif known.slug in versions:
            if contents and any(each.digests == contents.release.digests for each in known.releases):
                yield f"It has exactly the tasks of {whose}, so it is no new version."
            continue
        elif names & {_plain(known.title), *(_plain(last_part(each.name)) for each in known.releases)}:
            yield f"It has the name of {whose}, and does not follow that."
        digests = contents.release.digests.values() if contents else ()
        if n_same := sum(any(digest in each.hashes for each in known.releases) for digest in digests):
            yield f"{n_same:,} of its {count(len(digests), 'task')} {'is' if n_same == 1 else 'are'} also in {whose}."


def _for_maintainers(proposal: Proposal) -> Iterator[str]:
    waiting = Proposal.objects.filter(state__in=[Proposal.State.OPEN, Proposal.State.RETURNED])
    rivals = waiting.filter(ref__istartswith=proposal.ref.partition("@")[0] + "@").exclude(owner=proposal.owner_id)
    if owners := list(rivals.values_list("owner__username", flat=True)):
        yield f"A dataset of this name is also proposed by {few(owners)}."
    if Decision.objects.suspended_accounts().filter(account__in=[proposal.owner_id, proposal.author_id]).exists():
        yield "Its owner or its author is suspended."


def _plain(words: str) -> str:
    return re.sub(r"[\W_]", "", words.casefold())
