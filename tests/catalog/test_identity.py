from dataclasses import replace

import pytest

from catalog.identity import KnownDataset, KnownRelease, identify
from tests.catalog.examples import CATALOG, digests, reported_dataset, sha256


@pytest.mark.parametrize(
    ("reported", "release"),
    [
        (reported_dataset(digests("abcd")), "bench@1"),
        (reported_dataset(digests("ac"), registry="oci://other.example/ns"), "bench@1"),
        (reported_dataset(digests("ab", "2"), version=""), "bench@2"),
        (reported_dataset(digests("ab", "3"), version="partial"), "bench@partial"),
        (reported_dataset(digests("abc", "3"), version="partial"), None),
        (reported_dataset(digests("ab", "2")), None),
        (reported_dataset(digests("a") | digests("b", "2"), version=""), None),
        (reported_dataset(digests("abcde")), None),
        (reported_dataset({"a": digests("b")["b"], "b": digests("a")["a"]}), None),
        (reported_dataset(digests("abcd"), version="9"), None),
        (reported_dataset(digests("abcd"), name="Bench"), None),
    ],
)
def test_known_needs_a_releases_name_and_digests(reported, release):
    identity = identify(reported, CATALOG)
    assert (identity.release and identity.release.ref) == release
    assert (identity.label == "Bench") == (identity.key == "bench") == bool(release)


def test_the_dataset_digest_hashes_distinct_sorted_digests():
    assert reported_dataset({"a": "sha256:2", "b": "sha256:1", "c": "sha256:2"}).digest == "sha256:" + sha256(
        "sha256:1\nsha256:2"
    )


@pytest.mark.parametrize(
    "other", [{"name": "other"}, {"version": ""}, {"registry": "https://r.example/2.json"}, {"tasks": digests("y")}]
)
def test_each_part_tells_unreviewed_datasets_apart(other):
    assert (
        identify(reported_dataset(**{"tasks": digests("x")} | other), []).key
        != identify(reported_dataset(digests("x")), []).key
    )


@pytest.mark.parametrize(
    ("version", "label"),
    [("1.0", "bench@1.0"), ("", "bench"), ("sha256:" + "0123456789abcdef" * 4, "bench@01234567")],
)
def test_unreviewed_labels(version, label):
    assert identify(reported_dataset(digests("x"), version=version), []).label == f"{label} (r.example)"


def folder(tasks, name="clone"):
    return replace(reported_dataset(tasks, name=name, version=""), by_name=False)


def known(slug, names, release=""):
    return KnownDataset(slug, slug, frozenset(names), [KnownRelease(release or slug, "1", digests(names))])


@pytest.mark.parametrize(
    ("tasks", "names"),
    [
        (digests("abcd", "2"), "abcd"),
        ({"org/a": digests("a")["a"], "mine": digests("c")["c"]}, "ac"),
        ({"a": digests("b")["b"], "b": digests("a")["a"]}, "ba"),
        ({"a": digests("a")["a"], "again": digests("a")["a"]}, None),
        (digests("a") | digests("b", "2"), None),
        (digests("abcde"), None),
    ],
)
def test_without_a_version_each_task_needs_a_different_task_of_one_release(tasks, names):
    identity = identify(folder(tasks), CATALOG)
    assert (identity.dataset and "".join(map(identity.task_name, tasks))) == names


def test_tasks_with_the_same_files_keep_their_own_names_first():
    same = digests("a")["a"]
    catalog = [KnownDataset("d", "D", frozenset("ab"), [KnownRelease("d", "1", {"a": same, "b": same})])]
    assert identify(folder({"0": same, "a": same}), catalog).renamed == {"0": "b"}


@pytest.mark.parametrize(("name", "tasks", "slug"), [("org/z", "ab", "z"), ("clone", "ab", "y"), ("clone", "a", "x")])
def test_of_several_datasets_the_name_decides_then_the_full_set_then_the_slug(name, tasks, slug):
    catalog = [known("z", "abc", "org/z"), known("y", "ab"), known("x", "abcd")]
    assert identify(folder(digests(tasks), name), catalog).key == slug
