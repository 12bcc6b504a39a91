import json
import shutil
import threading

import pytest

from registries import limits, web
from registries.published import RegistryError
from tests.programs import free_port, program
from tests.registries.publishing import QuietHandler, git, git_repository, serve, write_json_registry
from tests.registries.reading import hashes, read, refusal, write_task


@pytest.fixture
def tasks(tmp_path):
    for name in "ab":
        write_task(tmp_path / "tasks" / name)
    return tmp_path / "tasks"


def registry_of(tmp_path, url, commit, names="ab"):
    return write_json_registry(tmp_path / "registry.json", [("demo", "1.0", url, commit, names)])


def test_tasks_come_from_the_pinned_commit_unless_another_is_asked_for(tmp_path, tasks):
    before, (url, old) = hashes(read(tasks)), git_repository(tasks)
    write_task(tasks / "a", {"instruction.md": "Changed."})
    after, (_, new) = hashes(read(tasks)), git_repository(tasks)
    pinned = read(registry_of(tmp_path, url, old), version="")
    assert (hashes(pinned), pinned.version, pinned.git_url, pinned.git_commit_id) == (before, "1.0", url, old)
    assert hashes(read(registry_of(tmp_path, url, old), commit=new)) == after != before
    assert read(registry_of(tmp_path, "tasks", None)).git_commit_id == new


def test_one_shallow_fetch_brings_only_the_tasks_that_are_listed(tmp_path, tasks, monkeypatch):
    write_task(tasks / "unlisted", {"instruction.md": "Never fetched."})
    write_task(tasks / "odd [name] *")
    url, commit = git_repository(tasks)
    blob = git(tasks, "rev-parse", "HEAD:unlisted/instruction.md")
    (tasks / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (spy := tmp_path / "bin/git").parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexec {program("git")} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", str(spy.parent), prepend=":")
    assert len(read(registry_of(tmp_path, url, commit, ["a", "b", "odd [name] *"])).tasks) == 3
    assert ["--depth=1" in call for call in (tmp_path / "calls").read_text().splitlines() if " fetch " in call] == [
        True
    ]


def test_the_machines_git_settings_choose_the_route_but_change_no_byte(tmp_path, tasks, monkeypatch):
    url, commit = git_repository(tasks)
    (hook := tmp_path / "hooks/post-checkout").parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/hooked\n")
    hook.chmod(0o755)
    (tmp_path / "attributes").write_text("* text eol=crlf\n")
    moved = f"https://127.0.0.1:{free_port()}/tasks.git"
    (tmp_path / "gitconfig").write_text(
        f"[core]\nautocrlf = true\nhooksPath = {hook.parent}\nattributesFile = {tmp_path}/attributes\n"
        f'[url "{url}"]\ninsteadOf = {moved}\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'core.autocrlf=true'")
    assert hashes(read(registry_of(tmp_path, moved, commit))) == hashes(read(tasks))
    assert not (tmp_path / "hooked").exists()


def test_an_lfs_pointer_is_never_hashed(tmp_path, tasks, monkeypatch):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'1' * 64}\nsize 5\n"
    write_task(tasks / "a", {"tests/data.bin": pointer})
    (tasks / "beside.bin").write_text(pointer)
    (tasks / ".gitattributes").write_text("*.bin filter=lfs -text\n")
    url, commit = git_repository(tasks)
    assert list(read(registry_of(tmp_path, url, commit, "b")).tasks) == ["b"]
    reason = "filter" if shutil.which("git-lfs") else "Install git-lfs"
    assert reason in refusal(registry_of(tmp_path, url, commit))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"url": "ext::true"}, "not the address of a git repository"),
        ({"url": "ssh://-oOption/a"}, "not the address of a git repository"),
        ({"commit": "--upload-pack=true"}, "is not a commit"),
        ({"commit": "1" * 40}, "git fetch failed"),
        ({"names": ["../a"]}, "leads outside"),
        ({"names": ["gone"]}, "task gone: there is no task.toml"),
        ({"names": ["link"]}, "goes through a link"),
        ({"names": []}, "there are no tasks"),
    ],
)
def test_bad_entries_are_refused(tmp_path, tasks, change, reason):
    (tasks / "link").symlink_to("a")
    url, commit = git_repository(tasks)
    assert reason in refusal(registry_of(tmp_path, **{"url": url, "commit": commit} | change))


def test_a_remote_registry_cannot_point_at_this_machine(tmp_path, tasks, monkeypatch):
    url, commit = git_repository(tasks)
    registry = tmp_path / "registry.json"
    monkeypatch.setattr(web, "download", lambda *_: (registry.read_bytes(), "https://registry.example.org/r.json"))
    for git_url in (url, str(tasks), None, f"https://127.0.0.1:{free_port()}/a"):
        registry_of(tmp_path, git_url, commit)
        assert "a remote registry may" in refusal("https://registry.example.org/r.json")


def test_plain_http_stays_on_this_machine_and_remote_hosts_stay_off_it():
    with pytest.raises(RegistryError, match="needs https"):
        web.check_destination("http://registry.example.org/", from_loopback=True)
    with pytest.raises(RegistryError, match="may not point at this machine"):
        web.check_destination("http://[::1]:5000/", from_loopback=False)


def test_an_unknown_dataset_lists_what_there_is(tmp_path):
    entries = [(name, version, None, None, "a") for name, version in [("demo", "1.0"), ("demo", "2.0"), ("x", "1")]]
    registry = write_json_registry(tmp_path / "r.json", entries)
    assert refusal(registry, "other").endswith("no dataset other@1.0. It has demo@1.0, demo@2.0, x@1.")
    assert refusal(registry, "demo", "3").endswith("It has demo@1.0, demo@2.0.")
    assert refusal(registry, "demo", "").endswith("name one: 1.0, 2.0.")


class Misbehaving(QuietHandler):
    def do_GET(self):
        kind = self.path.split("?")[0].split("/")[1]
        if kind == "silent":
            self.rfile.read(1)
            return
        self.send_response({"broken": 500, "loop": 302}.get(kind, 200))
        self.send_header("Location", self.path)
        if kind == "short":
            self.send_header("Content-Length", "100")
        self.end_headers()
        bodies = {"html": b"<html>", "object": b"{}", "nameless": json.dumps([{"tasks": []}]).encode()}
        try:
            self.wfile.write(bodies.get(kind, b"["))
            while kind in ("trickle", "endless"):
                self.wfile.write(b" " * (1 if kind == "trickle" else 2**16))
                threading.Event().wait(0.01)
        except OSError:
            pass


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("silent", "no answer for"),
        ("trickle", "arrives at less than"),
        ("endless", "larger than 256 KiB"),
        ("broken", "HTTP 500"),
        ("loop", "redirects too often"),
        ("short", "cut short"),
        ("html", "not JSON"),
        ("object", "expected type array"),
        ("nameless", "$[0]: 'name' is a required property"),
    ],
)
def test_a_misbehaving_server_gives_a_clear_error_without_credentials(monkeypatch, kind, reason):
    monkeypatch.setattr(limits, "SILENT_SECONDS", 1 if kind in ("silent", "trickle") else 30)
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 2**18)
    with serve(Misbehaving) as url:
        message = refusal(url.replace("//", "//me:hunter2@") + f"/{kind}?token=hunter2")
    assert message.startswith(f"{url}/{kind}: ")
    assert reason in message
    assert "hunter2" not in message


@pytest.mark.parametrize("start", ["http://me:hunter2@", "oci://me:hunter2@", "http://me:hunter2/#@", "me:hunter2@"])
def test_a_host_that_is_down_is_reported_without_credentials(start):
    assert "hunter2" not in refusal(f"{start}127.0.0.1:{free_port()}/registry")


def test_a_git_host_that_hangs_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GIT_SECONDS", 1)
    with serve(Misbehaving) as url:
        message = refusal(registry_of(tmp_path, url.replace("//", "//me:hunter2@") + "/silent", None))
    assert "git took longer than" in message
    assert "hunter2" not in message
