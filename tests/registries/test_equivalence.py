from itertools import count

import pytest

from registries.equivalence import differences
from registries.images import parse_image
from registries.oci_repositories import RemoteRepository
from tests.programs import free_port
from tests.registries.publishing import IMAGE_INDEX, docker_registry
from tests.registries.reading import read, write_task


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with docker_registry(tmp_path_factory.mktemp("images")) as registry:
        yield registry


@pytest.fixture
def release(tmp_path):
    versions = count(1)

    def make(image, files=None, names="ab"):
        folder = tmp_path / str(next(versions))
        toml = f'[environment]\ndocker_image = "{image}"\n' if image else "[environment]\n"
        for name in names:
            write_task(folder / name, {"task.toml": toml} | (files or {}))
        return read(folder, "demo", folder.name, with_files=True)

    return make


@pytest.fixture
def asked(monkeypatch):
    paths, real = [], RemoteRepository.request
    monkeypatch.setattr(RemoteRepository, "request", lambda self, *call: paths.append(call[0]) or real(self, *call))
    return paths


def test_a_tag_and_a_mirror_of_its_digest_are_one_image(registry, release, asked):
    digest = registry.push_image("base", "1", b"one")
    assert differences(release(f"{registry.host}/base:1"), release(f"127.0.0.1:1/mirror@{digest}")) == []
    assert asked == ["manifests/1"]


def test_an_index_and_each_of_its_manifests_count_as_the_image(registry, release):
    parts = [registry.image("multi", platform, platform.encode()) for platform in ("amd64", "arm64")]
    index = registry.manifest("multi", "1", IMAGE_INDEX, manifests=parts)
    tagged = release(f"{registry.host}/multi:1")
    for each in (index, *parts):
        pinned = release(f"127.0.0.1:1/mirror@{each['digest']}")
        assert differences(tagged, pinned) == differences(pinned, tagged) == []
    assert len(differences(release(f"{registry.host}/multi:amd64"), release(f"{registry.host}/multi:arm64"))) == 2


def test_other_and_unknown_images_are_differences(registry, release, asked):
    digest, other = registry.push_image("base", "2", b"two"), registry.push_image("base", "3", b"three")
    known = release(f"{registry.host}/base:2")
    line = differences(known, release(f"{registry.host}/base:3"))[0]
    assert line.startswith("a: the images differ")
    assert digest[:19] in line
    assert other[:19] in line
    for unknown in (f"{registry.host}/base:gone", f"127.0.0.1:{free_port()}/base:down"):
        assert [line[:31] for line in differences(known, release(unknown))] == [
            "a: an image cannot be resolved.",
            "b: an image cannot be resolved.",
        ]
    assert asked.count("manifests/gone") == asked.count("manifests/down") == 1
    assert differences(known, release(""))[0] == f"a: only demo@1 names an image, {registry.host}/base:2."


def test_files_are_compared_before_any_image(registry, release, asked):
    known = release(f"{registry.host}/a:1", {"solution/solve.sh": ""})
    candidate = release(f"{registry.host}/a:2", {"tests/test.sh": "false", "tests/new": ""}, names="bc")
    assert differences(known, candidate) == [
        "a: only in demo@1.",
        "b: tests/test.sh changed; solution/solve.sh removed; tests/new added.",
        "c: only in demo@2.",
    ]
    assert asked == []


def test_any_other_setting_is_a_difference(release):
    changed = release("", {"task.toml": "[environment]\ncpus = 2\n"}, "a")
    assert differences(release("", names="a"), changed) == ["a: task.toml changed."]


def test_a_copy_may_lack_files_outside_the_digest_but_not_hide_new_ones(release):
    plain = release("", names="a")
    assert differences(release("", {"LICENSE": "", "tests/a.pyc": ""}, "a"), plain) == []
    assert differences(plain, release("", {"LICENSE": ""}, "a")) == []
    hidden = release("", {".gitignore": "conftest.py", "tests/conftest.py": ""}, "a")
    assert differences(plain, hidden) == ["a: tests/conftest.py added."]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("python:3.12", "registry-1.docker.io/library/python:3.12"),
        ("docker.io/python", "registry-1.docker.io/library/python:latest"),
        ("org/img:tag", "registry-1.docker.io/org/img:tag"),
        ("localhost:5000/a/b", "localhost:5000/a/b:latest"),
        (f"images.example.org/a:1@sha256:{'1' * 64}", f"images.example.org/a@sha256:{'1' * 64}"),
    ],
)
def test_short_names_mean_what_they_do_to_docker(text, meaning):
    assert str(parse_image(text)) == meaning
