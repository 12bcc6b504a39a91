"""How Harbor is found and run. Shell scripts stand in for it; tests/services/test_hub.py has the real one."""

import json
import os
import sys
from pathlib import Path

import pytest

from registries import limits
from registries.addresses import HARBOR_HUB
from registries.harbor import NoHarbor, installed_harbor
from registries.sources import open_source
from tests.programs import NO_HUB
from tests.registries.reading import refusal

DIGEST = "sha256:" + "ab" * 32


@pytest.fixture
def install(monkeypatch, tmp_path):
    def write(script, version="0.26.0"):
        path = tmp_path / ".local/bin/harbor"
        path.parent.mkdir(parents=True)
        path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {version} && exit\n{script}\n')
        path.chmod(0o755)
        monkeypatch.setenv("HARBOR", str(path))
        return path

    return write


def test_it_is_found_where_the_advice_installs_it(install, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("HARBOR", raising=False)
    assert "not installed. Run `uv tool install --upgrade harbor`" in refusal(HARBOR_HUB, "org/set", "")
    path = install("")
    monkeypatch.delenv("HARBOR")
    with installed_harbor() as harbor:
        assert harbor.program == str(path)


@pytest.mark.parametrize(("version", "words"), [("0.9.1", "0.26 or later, and .* is 0.9.1"), ("", "gives no version")])
def test_an_old_one_is_not_asked(install, version, words):
    install("exit 1", version)
    with pytest.raises(NoHarbor, match=words):
        open_source(HARBOR_HUB).read("org/set", "", print)


def test_it_gets_no_secrets_and_a_home_that_is_removed(install, monkeypatch):
    install("env")
    for name in ("HARBOR_API_KEY", "HBENCH_SECRET_KEY", "AWS_SECRET_ACCESS_KEY", "XDG_CACHE_HOME", "HARBOR_TELEMETRY"):
        monkeypatch.setenv(name, "hunter2")
    with installed_harbor() as harbor:
        printed = harbor.run("show").decode()
    variables = dict(line.split("=", 1) for line in printed.splitlines())
    assert "hunter2" not in printed and NO_HUB.items() <= variables.items()
    assert not Path(variables["HOME"]).exists()


@pytest.mark.parametrize(
    ("name", "ref"),
    [("--help/x", ""), ("../x", ""), ("a/b/c", ""), ("a/b..", ""), ("set", "1"), ("a/b", "-o"), ("a/b", "x@y/..")],
)
def test_a_name_is_neither_a_flag_nor_a_path(install, tmp_path, name, ref):
    install(f"touch {tmp_path}/ran")
    assert " is no " in refusal(HARBOR_HUB, name, ref) and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("HARBOR_SECONDS", 2, "longer than 2 seconds"), ("DATASET_BYTES", 1024, "more than 1 KiB")],
)
def test_it_is_stopped_at_a_limit(install, monkeypatch, tmp_path, limit, value, words):
    install(f"echo $$ > {tmp_path}/pid; head -c 2000 /dev/zero > big; exec sleep 600")
    monkeypatch.setattr(limits, limit, value)
    assert words in refusal(HARBOR_HUB, "org/set", "")
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "there are no tasks"),
        ({"tasks": [{}]}, "malformed at $.tasks[0]"),
        ({"content_hash": "sha256:" + "cd" * 32}, "it gave sha256:cdcd"),
        ({"files": [{"path": "../metric.py", "content_hash": ""}]}, "../metric.py leads outside"),
        (
            {"tasks": [{"task_version": {"content_hash": DIGEST, "package": {"name": "..", "org": {"name": "org"}}}}]},
            "is no package's name",
        ),
    ],
)
def test_a_faulty_listing_is_not_downloaded(install, fields, words):
    shown = {"revision": 1, "content_hash": DIGEST, "tasks": [], "files": []} | fields
    install(f"[ $1 = version ] && echo '{json.dumps(shown)}'")
    assert words in refusal(HARBOR_HUB, "org/set", DIGEST)
