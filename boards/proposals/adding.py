"""Puts a proposed dataset into the catalog. A preview does the same, and rolls it back."""

import re

from boards.models import Proposal
from boards.proposals.contents import Contents
from catalog.files import load_dataset
from catalog.identity import last_part, shown_version
from catalog.importing import check_new_package, check_target
from catalog.models import Dataset


def add_to_catalog(proposal: Proposal, contents: Contents, slug: str) -> Dataset:
    """Call it inside `changing_catalog`. Raises CatalogError."""
    check_target(contents.release.ref, slug)
    check_new_package(contents.release.name, contents.release.digests)
    own = {
        "slug": slug,
        "title": proposal.title or contents.document["title"],
        "description": proposal.description or contents.document["description"],
        "licence": proposal.licence,
        "follows": proposal.follows and proposal.follows.slug,
        "reward_range": proposal.reward_range,
        "rules": proposal.rules._asdict(),
    }
    return load_dataset(contents.document | own, curator=proposal.owner)


def free_slug(proposal: Proposal) -> str:
    name, _, version = proposal.ref.partition("@")
    name, version, title = (
        "-".join(re.findall(r"[a-z0-9]+", words.lower()))[:36].strip("-")
        for words in (last_part(name), shown_version(version), proposal.title)
    )
    taken = set(Dataset.objects.values_list("slug", flat=True))
    wanted = [name, f"{name}-{version}".strip("-")] if name else [title]
    # A name in another script may leave nothing but digits.
    usable = (each for each in wanted if re.match(r"(?!(full|quick)$|tasks-|unreviewed).*[a-z]", each))
    return next((each for each in usable if each not in taken), f"dataset-{proposal.pk}")
