import codecs
import json
from hashlib import sha256

import pytest
from django.core.management import CommandError

from catalog.models import Dataset
from catalog.shipped import DATA_DIR, SHIPPED
from tests.jobs import SHELL_BASICS


@pytest.mark.parametrize("slug", SHIPPED)
def test_export_gives_the_file_that_was_loaded(manage, slug):
    shipped = json.loads((DATA_DIR / f"{slug}.json").read_bytes())
    exported = json.loads(manage("catalog", "export", slug))
    assert {key: exported[key] for key in shipped} == shipped


@pytest.mark.parametrize("slug", SHIPPED)
def test_the_sites_own_task_sets_follow_the_documented_rule(slug):
    dataset = json.loads((DATA_DIR / f"{slug}.json").read_bytes())
    for label, members in {"quick": dataset["quick_fixed"], **dataset.get("subsets", {})}.items():
        order = None if label == "first-10" else lambda name, label=label: sha256(f"{label}/{name}".encode()).digest()
        assert sorted(members) == sorted(sorted(dataset["tasks"], key=order)[: len(members)])


def test_setup_keeps_a_maintainers_edits_and_names_the_gaps(manage):
    Dataset.objects.filter(slug="humanevalfix").update(title="Edited")
    assert "swebench-verified@1.0 lacks the digests of 500" in manage("setup")
    assert Dataset.objects.get(slug="humanevalfix").title == "Edited"


@pytest.mark.parametrize("encode", [lambda text: codecs.BOM_UTF8 + text.encode(), lambda text: text.encode("utf-16")])
def test_a_file_saved_on_windows_loads(manage, tmp_path, encode):
    document = json.loads(SHELL_BASICS.read_bytes()) | {"title": "Café"}
    (tmp_path / "file.json").write_bytes(encode(json.dumps(document, indent=1).replace("\n", "\r\n")))
    assert "Loaded Café" in manage("catalog", "load", tmp_path / "file.json")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"subsets": {"few": ["no-such-task"]}}, "no-such-task"),
        ({"quick_fixed": ["to-csv"]}, "exactly 10"),
        ({"slug": "Not a slug"}, "lower-case"),
        ({"slug": "copy"}, "already a release of"),
        ({"releases": []}, "releases"),
    ],
)
def test_a_faulty_file_is_explained_and_changes_nothing(manage, tmp_path, change, words):
    document = json.loads(SHELL_BASICS.read_bytes()) | {"title": "Changed"} | change
    (tmp_path / "file.json").write_text(json.dumps(document))
    with pytest.raises(CommandError, match=words):
        manage("catalog", "load", tmp_path / "file.json")
    assert not Dataset.objects.filter(title="Changed").exists()
