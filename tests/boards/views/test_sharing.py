import csv
import json
from xml.etree import ElementTree

import pytest

from tests.conftest import body
from tests.jobs import run_of

BOARD = "/boards/shell-basics/"
ATOM = "{http://www.w3.org/2005/Atom}"


@pytest.mark.parametrize("model", ["=cmd()", "+1", "-1", "@x", "\t=1", " =1"])
def test_csv_holds_no_formula(owner, visitor, model):
    owner.entry(run_of(model))
    [row] = csv.DictReader(body(visitor.get("/api/v1/boards/shell-basics/entries?format=csv")).splitlines())
    assert (row["model"], row["rank"], row["score"]) == ("'" + model.replace("\t", " "), "1", "1.0")


def test_exports_hold_every_page_and_follow_the_filters(owner, visitor, settings):
    settings.PAGE_SIZE = 1
    for model in ("x/é;=1", "x/b|[c](d)<i>", "y/c"):
        owner.entry(run_of(model))
    saved = visitor.get(f"{BOARD}entries.csv?model=x/").getvalue().decode("utf-8-sig")
    assert [row["model"] for row in csv.DictReader(saved.splitlines())] == ["x/é;'=1", "x/b|[c](d)<i>"]
    assert len(json.loads(body(visitor.get(f"{BOARD}entries.json")))["entries"]) == 3
    assert len(json.loads(body(visitor.get(f"{BOARD}entries.json?model=y/")))["entries"]) == 1
    assert r"| x/b\|\[c\](d)&lt;i> | 100.0% |" in body(visitor.get(f"{BOARD}entries.md"))


def test_the_feed_lists_the_latest_first(owner, visitor):
    for model in ("x/old", "x/<new>\x01"):
        owner.entry(run_of(model))
    feed = ElementTree.fromstring(visitor.get(f"{BOARD}feed.atom").content)
    titles = [item.findtext(f"{ATOM}title") for item in feed.iter(f"{ATOM}entry")]
    assert titles[0].startswith("scripted · x/<new>") and titles[1] == "scripted · x/old · skill=0.6, trouble=0: 100.0%"


@pytest.mark.parametrize(("job", "is_unreviewed"), [("imitation", True), ("full-mirror", False)])
def test_whatever_is_shared_says_whether_a_dataset_is_unreviewed(owner, visitor, job, is_unreviewed):
    entry = owner.entry(job)
    board = entry.board.get_absolute_url()
    for url in (f"{board}entries.csv", f"{board}entries.md", f"{board}feed.atom", f"/entries/{entry.pk}/badge.svg"):
        assert ("unreviewed dataset" in body(visitor.get(url))) == is_unreviewed, url
    for url in (board, entry.get_absolute_url(), entry.job.get_absolute_url()):
        previews = [line for line in body(visitor.get(url)).splitlines() if 'property="og:' in line]
        assert ("unreviewed dataset" in "".join(previews)) == is_unreviewed, url


def test_a_badge_is_svg_with_score_and_rank(owner, visitor):
    response = visitor.get(f"/entries/{owner.entry(run_of('x/<&>')).pk}/badge.svg")
    assert response["Content-Type"] == "image/svg+xml"
    assert ElementTree.fromstring(response.content).get("aria-label") == "Shell Basics (example): 100.0% · rank 1 of 1"
