import base64
import json
import tarfile
from contextlib import closing, contextmanager

import pytest
import requests

from registries import web
from registries.oci_repositories import RemoteRepository
from registries.published import Listing, RegistryError
from registries.sources import open_source
from tests.programs import free_port
from tests.registries.publishing import Layouts, QuietHandler, docker_registry, package_digest, packed, serve, sha256
from tests.registries.reading import hashes, read, refusal, tar_of, write_task


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    for name in "ab":
        write_task(folder / name, {"instruction.md": name})
    return folder


@pytest.fixture(scope="module")
def registry(tmp_path_factory, tasks):
    with docker_registry(tmp_path_factory.mktemp("oci")) as registry:
        published = [("demo", "1.0"), ("demo", "2.0"), ("solo", "3.0")]
        registry.push_index([(*each, registry.push_dataset(*each, tasks)) for each in published])
        yield registry


@contextmanager
def gate(registry, change=lambda path, body: body, uses=10**6, realm="/token"):
    """The registry behind a server that wants a token, which expires after some uses."""
    seen, tokens = [], {}

    class Gate(QuietHandler):
        def do_GET(self):
            seen.append(token := self.headers.get("Authorization", ""))
            if self.path.startswith("/token?"):
                tokens[f"Bearer t{len(seen)}"] = uses
                return self.respond(200, {}, json.dumps({"token": f"t{len(seen)}"}).encode())
            if not tokens.get(token):
                challenge = f'Bearer realm="{url}{realm}",service="gate",scope="pull"'
                return self.respond(401, {"WWW-Authenticate": challenge}, b"")
            tokens[token] -= 1
            real = requests.get(f"http://{registry.host}{self.path}", headers={"Accept": self.headers["Accept"]})
            digest = {"Docker-Content-Digest": real.headers.get("Docker-Content-Digest", "")}
            return self.respond(real.status_code, digest, change(self.path, real.content))

        def respond(self, status, headers, body):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with serve(Gate) as url:
        yield url.replace("http", "oci") + "/datasets", seen


def test_the_index_lists_the_datasets(registry):
    assert open_source(registry.address).datasets()[1:] == [
        Listing("demo", "2.0", 2, "The demo tasks."),
        Listing("solo", "3.0", 2, "The solo tasks."),
    ]
    with pytest.raises(RegistryError, match="no dataset index"):
        open_source(f"oci://{registry.host}/empty").datasets()


def test_versions_are_found_and_listed(registry):
    assert read(registry.address, "solo", "").version == "3.0"
    assert refusal(registry.address, "demo", "").endswith("name one: 1.0, 2.0.")
    assert refusal(registry.address, "demo", "9").endswith("It has demo@1.0, demo@2.0.")
    assert refusal(registry.address, "other").endswith("It has demo@1.0, demo@2.0, solo@3.0.")


def test_tokens_are_anonymous_and_renewed(registry, tasks, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login me password hunter2\n")
    (tmp_path / ".docker").mkdir()
    with gate(registry, uses=2) as (address, seen):
        login = {address.split("/")[2]: {"auth": base64.b64encode(b"me:hunter2").decode()}}
        (tmp_path / ".docker/config.json").write_text(json.dumps({"auths": login}))
        assert hashes(read(address)) == hashes(read(tasks))
    assert [header[:8] for header in sorted(set(seen))] == ["", "Bearer t", "Bearer t"]


def test_a_registry_that_gives_no_token_or_is_down_says_so(registry):
    with gate(registry, realm="/refused") as (address, _):
        assert "no anonymous access" in refusal(address)
    assert "cannot be reached" in refusal(f"oci://127.0.0.1:{free_port()}/datasets")


@pytest.mark.parametrize(
    ("where", "change", "reason"),
    [
        ("/manifests/", lambda body: body + b" ", "manifest's bytes do not match"),
        ("/blobs/", lambda body: body[::-1], "bytes do not match its digest"),
        ("/blobs/", lambda body: body[:-1], "where the manifest says"),
        ("/blobs/", lambda body: body + b" ", "larger than"),
    ],
)
def test_wrong_bytes_are_refused(registry, where, change, reason):
    with gate(registry, lambda path, body: change(body) if where in path else body) as (address, _):
        assert reason in refusal(address)


def test_a_changed_layer_in_a_layout_is_refused(tmp_path, tasks):
    (layouts := Layouts(tmp_path)).push_dataset("demo", "1.0", tasks)
    assert open_source(layouts.address).datasets() == [Listing("demo", "1.0", 2, "The demo tasks.")]
    layer = layouts.path("demo", sha256(packed(tasks / "b")))
    layer.write_bytes(layer.read_bytes()[::-1])
    assert "task b: blob sha256:" in refusal(layouts.address)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda config: config.pop("license"), "'license' is a required property"),
        (lambda config: config["tasks"][0].update(layer_digest="../a"), "malformed at $.tasks[0].layer_digest"),
        (lambda config: config.update(name="other"), "demo:1.0 holds other@1.0"),
        (lambda config: config["tasks"].reverse(), "list different layers"),
        (lambda config: config["tasks"][0].update(name="c"), "disagree about the task c"),
    ],
)
def test_a_config_must_be_valid_and_agree_with_the_manifest(tmp_path, tasks, edit, reason):
    (layouts := Layouts(tmp_path)).push_dataset("demo", "1.0", tasks, edit=edit)
    assert reason in refusal(layouts.address)


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ([("task.toml", tarfile.REGTYPE, "")], "give the package digest"),
        ([("../a", tarfile.REGTYPE, "")], "leads outside"),
        ([("/dev/null/a", tarfile.REGTYPE, "")], "leads outside"),
        ([("a", tarfile.SYMTYPE, "../b")], "leads outside"),
        ([("a", tarfile.SYMTYPE, "."), ("b", tarfile.SYMTYPE, "a/..")], "leads outside"),
        ([("a", tarfile.SYMTYPE, "b"), ("a/c", tarfile.REGTYPE, "")], "both a link and"),
        ([("a", tarfile.REGTYPE, ""), ("./a", tarfile.REGTYPE, "")], "twice"),
        ([("a", tarfile.REGTYPE, ""), ("b", tarfile.LNKTYPE, "a")], "hard link or a device"),
        ([("a", tarfile.CHRTYPE, "")], "hard link or a device"),
    ],
)
def test_a_layer_must_be_safe_and_hold_the_published_files(tmp_path, tasks, members, reason):
    (layouts := Layouts(tmp_path)).push_dataset("demo", "1.0", tasks, pack=lambda task: tar_of(*members))
    assert reason in refusal(layouts.address)


def test_an_image_is_not_a_dataset(registry):
    registry.push_image("datasets/image", "1.0", b"layer")
    assert "is not an hbench dataset" in refusal(registry.address, "image")


@contextmanager
def scripted(responses):
    """A registry that gives each path its responses in turn, and then the last one again."""

    class Scripted(QuietHandler):
        def do_GET(self):
            waiting = responses[self.path.partition("?")[0] if self.path.startswith("/token") else self.path]
            status, headers, body = waiting.pop(0) if len(waiting) > 1 else waiting[0]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value.replace("URL", url))
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with serve(Scripted) as url, closing(RemoteRepository(url.removeprefix("http://"), "demo")) as repository:
        yield repository


TAGS = "/v2/demo/tags/list"
CHALLENGE = (401, {"WWW-Authenticate": 'Bearer realm="URL/token",service="s",scope="pull"'}, {})


def test_a_busy_registry_and_its_token_service_are_waited_for(monkeypatch):
    monkeypatch.setattr(web.time, "sleep", (waits := []).append)
    past = {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}
    responses = {
        TAGS: [(429, {}, {}), (429, past, {}), CHALLENGE, (200, {}, {"tags": ["1"]})],
        "/token": [(429, {"Retry-After": "7"}, {}), (200, {}, {"token": "t"})],
    }
    with scripted(responses) as repository:
        assert (repository.tags(), waits) == (["1"], [1, 0, 7])


@pytest.mark.parametrize(
    ("response", "words"),
    [((429, {"Retry-After": "3600"}, {}), "limiting requests .* 60 minutes"), ((502, {}, {}), "HTTP 502")],
)
def test_a_token_service_that_fails_is_no_denial(response, words):
    with scripted({TAGS: [CHALLENGE], "/token": [response]}) as repository, pytest.raises(RegistryError, match=words):
        repository.tags()


def test_tags_are_read_page_by_page():
    link = {"Link": f'<{TAGS}?last=1&n=1>; rel="next"'}
    responses = {TAGS: [(200, link, {"tags": ["1"]})]}
    responses[f"{TAGS}?last=1&n=1"] = [(200, {}, {"tags": ["2"]}), (200, link, {"tags": ["2"]})]
    with scripted(responses) as repository:
        assert repository.tags() == ["1", "2"]
        with pytest.raises(RegistryError, match="does not end"):
            repository.tags()


def test_a_task_is_hashed_without_harborignore(registry, tmp_path):
    write_task(tmp_path / "a", {"tests/.harborignore": "*.bin", "tests/big.bin": "kept"})
    registry.push_dataset("ignoring", "1.0", tmp_path)
    assert read(registry.address, "ignoring").tasks["a"].digest == package_digest(tmp_path / "a")
