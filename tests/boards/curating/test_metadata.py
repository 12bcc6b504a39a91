import csv
import io

import pytest

from tests.conftest import body
from tests.curating import CURATE, HISTORY, confirm, send, sheet

VALUES = {
    "formula": "=1+1;@x",
    "text": "Größe,\n“数”",
    "tags": ["a", "b"],
    "nested": {"a": [1]},
    "minutes": -5,
    "share": 0.123456789012345,
    "version": "1.10",
    "id": "123456789012",
    "added": "2024-01-05",
    "gpu": True,
    "name": "Another",
}


@pytest.fixture(autouse=True)
def stored(dataset):
    dataset.tasks.update(metadata={})
    dataset.tasks.filter(name="to-csv").update(metadata=VALUES)
    return lambda name="to-csv": dataset.tasks.get(name=name).metadata


def download(account):
    return body(account.browser.get(f"{CURATE}metadata.csv"))


def test_the_download_runs_no_formula_and_comes_back_unchanged(owner):
    text = download(owner)
    assert text.startswith("\ufefftask") and "'=1+1;'@x" in text and ",-5," in text
    assert "The file changes nothing" in sheet(owner, text).text


@pytest.mark.parametrize(
    ("encoding", "separator", "start"),
    [
        ("utf-8-sig", ",", ""),
        ("utf-8", ";", "sep=;\r\n"),
        ("cp1252", ";", "Tasks;;\r\n;;\r\n"),
        ("utf-16", "\t", ""),
    ],
)
def test_a_file_as_excel_saves_it_changes_only_what_was_edited(owner, stored, encoding, separator, start):
    rows = [
        ["Task", "version", "id", "added", "GPU", "share", "formula", "topic", ""],
        ["to-csv", "1,1", "1.23457E+11", "05.01.2024", "TRUE", "0.123456789", "=1+1;'@x", "Café; bar", ""],
        ["", "", ""],
        ["upper-case ", "", "", "", "FALSE", "0,5"],
    ]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    preview = sheet(owner, (start + text.getvalue()).encode(encoding))
    assert "change 3 values of 2 tasks" in preview.text and stored() == VALUES
    assert ("is not UTF-8" in preview.text) == (encoding == "cp1252")
    confirm(preview)
    assert (stored(), stored("upper-case")) == (VALUES | {"topic": "Café; bar"}, {"gpu": False, "share": 0.5})


def test_values_keep_their_kind_and_the_history_has_them_all(owner, visitor, stored, dataset):
    rows = "".join(f'{task.name},\'=new,"c, d",7,\n' for task in dataset.tasks.all())
    confirm(sheet(owner, f"task,formula,tags,minutes,gpu\n{rows}"))
    assert stored("drop-info") == {"formula": "=new", "tags": ["c", "d"], "minutes": 7} and "gpu" not in stored()
    assert "All 73 changes" in visitor.get(HISTORY).text
    assert "to-csv: formula,'=1+1;'@x,'=new" in body(visitor.get(f"{HISTORY}{dataset.edits.get().pk}.csv"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("task,a\nto-cvs,1", "Line 2 names “to-cvs”"),
        ("task,a\nto-csv,1\nto-csv,2", "Lines 2 and 3 both"),
        ("to-csv,1\nupper-case,2", "must have headings"),
        ("task,a,a\nto-csv,1,2", "More than one column"),
        ("task,a\nto-csv,1,2", "without a heading"),
        ('task,a\nto-csv,"1\nupper-case,2', "Check its quotes"),
        ('task,minutes\nto-csv,"1,500"', "minutes must be a number"),
        ("task;minutes\nto-csv;1.500", "minutes must be a number"),
        ("task,added\nto-csv,5-Jan-24", "The file changes nothing"),
        ("task,nested\nto-csv,[NaN]", "nested must be JSON"),
        (b"PK\3\4\0\0\xff", "Save it as “CSV UTF-8”"),
        (b"task,a\nto-csv,\xed\xa0\x80\x81", "Save it as “CSV UTF-8”"),
        ("task," + ",".join(map(str, range(95))) + "\nto-csv" + ",1" * 95, "can have 100 keys"),
    ],
)
def test_a_faulty_file_is_explained(owner, content, words):
    assert words in sheet(owner, content).text


def test_an_old_download_or_preview_undoes_no_later_edit(owner, maintainer, stored):
    old = download(owner)
    preview = sheet(owner, "task,minutes\nto-csv,1")
    confirm(sheet(maintainer, "task,minutes\nto-csv,2"))
    assert "Changed since the preview: to-csv: minutes" in confirm(preview).text
    assert "no longer valid" in confirm(preview, changes="x").text
    confirm(sheet(owner, old.replace("Another", "Mine")))
    assert stored() == VALUES | {"minutes": 2, "name": "Mine"}


def test_one_task_is_edited_as_json(owner, stored):
    for bad in ("[1]", "{", "[" * 100_000, '{"a": NaN}', '{"a": "\\u0000"}', '{"a": "\\ud800"}', "1" * 5000):
        assert 'class="errorlist"' in send(owner, "task/?name=to-csv", metadata=bad).text
    send(owner, "task/?name=to-csv", metadata='{"difficulty": "hard"}')
    assert stored() == {"difficulty": "hard"}
