import io

import pytest
from django.core.management import CommandError, call_command

from catalog.management.commands import datasets
from registries.published import RegistryError
from tests.programs import free_port
from tests.registries.publishing import Layouts, serve_folder, write_json_registry
from tests.registries.reading import write_task


def listed(*flags):
    call_command("datasets", "list", *map(str, flags), stdout=(printed := io.StringIO()))
    return printed.getvalue().splitlines()


def test_a_json_registry_is_listed_by_path_and_by_url(tmp_path):
    entries = [("zebra\x1b[2J", "1.0", None, None, "a"), ("ant", "2.0.1", None, None, "abc")]
    path = write_json_registry(tmp_path / "registry.json", entries)
    table = [
        "Name       Version  Tasks  Description",
        "ant        2.0.1        3  The ant tasks.",
        "zebra [2J  1.0          1  The zebra [2J tasks.",
    ]
    assert listed("--registry-path", path) == [*table, f"2 datasets in {path}"]
    with serve_folder(tmp_path) as url:
        assert listed("--registry-url", f"{url}/registry.json?key=1") == [*table, f"2 datasets in {url}/registry.json"]


def test_a_flag_outranks_the_variable(tmp_path, monkeypatch):
    layouts = Layouts(tmp_path / "layouts")
    layouts.push_dataset("demo", "1.0", write_task(tmp_path / "tasks/a").parent)
    monkeypatch.setenv("HBENCH_REGISTRY", layouts.address)
    assert listed()[1].split()[:3] == ["demo", "1.0", "1"]
    assert listed("--registry", f"oci-layout:{tmp_path}/tasks") == [f"0 datasets in oci-layout:{tmp_path}/tasks"]


def test_the_default_is_hbenchs_registry(monkeypatch):
    def refuse(address):
        raise RegistryError(address)

    monkeypatch.delenv("HBENCH_REGISTRY", raising=False)
    monkeypatch.setattr(datasets, "open_source", refuse)
    with pytest.raises(CommandError, match=r"^oci://ghcr\.io/node-q/hbench-datasets$"):
        listed()


def test_failures_are_messages(tmp_path):
    with pytest.raises(CommandError, match="cannot be reached"):
        listed("--registry", f"oci://127.0.0.1:{free_port()}/datasets")
    with pytest.raises(CommandError, match="not allowed with"):
        listed("--registry", tmp_path, "--registry-path", tmp_path)
