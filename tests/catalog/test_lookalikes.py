import pytest

from catalog.identity import KnownDataset, KnownRelease
from catalog.lookalikes import find_lookalike, incomplete_release
from tests.catalog.examples import CATALOG, digests, reported_dataset


@pytest.mark.parametrize(
    ("name", "tasks", "counts"),
    [
        ("bench", digests("xy"), {"new": 2}),
        ("bench", digests("ab") | digests("cx", "edited"), {"identical": 2, "changed": 1, "new": 1}),
        ("other", digests("ax"), {"identical": 1, "new": 1}),
        ("other", {"renamed": digests("a")["a"]}, {"identical": 1}),
        ("other", digests(["org/a", "x"]), {"changed": 1, "new": 1}),
        ("other", digests("axy"), None),
    ],
)
def test_a_known_name_or_half_of_the_tasks(name, tasks, counts):
    found = find_lookalike(reported_dataset(tasks, name=name), CATALOG)
    assert (found and dict(found.counts)) == counts


def test_the_half_must_be_of_one_dataset_and_the_closest_wins():
    catalog = [KnownDataset("two", "Two", frozenset("ax"), [KnownRelease("two", "1", digests("ax", "two"))]), *CATALOG]
    assert find_lookalike(reported_dataset(digests("bxyz"), name="other"), catalog) is None
    assert find_lookalike(reported_dataset(digests("ab", "2"), name="other"), catalog).release.ref == "bench@2"


@pytest.mark.parametrize(
    ("tasks", "version", "waiting"),
    [
        (digests("abc", "3"), "partial", True),
        (digests("cd", "3"), "", True),
        (digests("abx", "3"), "partial", False),
        (digests("a", "edited") | digests("bc", "3"), "partial", False),
        (digests("abc", "3"), "1", False),
    ],
)
def test_only_the_catalogs_gaps_stand_in_the_way(tasks, version, waiting):
    found = incomplete_release(reported_dataset(tasks, version=version), CATALOG)
    assert (found and found[1].ref) == ("bench@partial" if waiting else None)
