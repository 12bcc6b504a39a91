import csv
import io
import json
import re
from xml.etree import ElementTree

import markdown
import pytest
from PIL import Image

from boards.pictures.drawing import WARN
from tests.audits import cheat
from tests.conftest import body
from tests.jobs import TASKS, run_of
from tests.pools import part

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
    assert r"| 1 | x/b\|\[c\](d)&lt;i> | [scripted]" in body(visitor.get(f"{BOARD}entries.md"))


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
    names = ("entries.csv", "entries.md", "feed.atom", "board.svg", "trade-offs/steps.svg")
    for url in (*(board + name for name in names), f"/entries/{entry.pk}/badge.svg"):
        assert ("unreviewed dataset" in body(visitor.get(url))) == is_unreviewed, url
    for url in (board, entry.get_absolute_url(), entry.job.get_absolute_url()):
        previews = [line for line in body(visitor.get(url)).splitlines() if 'property="og:' in line]
        assert ("unreviewed dataset" in "".join(previews)) == is_unreviewed, url


def test_a_badge_is_svg_with_score_and_rank(owner, visitor):
    response = visitor.get(f"/entries/{owner.entry(run_of('x/<&>')).pk}/badge.svg")
    assert response["Content-Type"] == "image/svg+xml"
    assert ElementTree.fromstring(response.content).get("aria-label") == "Shell Basics (example): 100.0% · rank 1 of 1"


def ids_by_export(visitor, board, query=""):
    context = visitor.get(board + query).context
    saved = json.loads(body(visitor.get(f"{board}entries.json{query}")))
    return {
        "page": [row.pk for row in (*context["ranking"], *context["beneath"])],
        "csv": [int(row["id"]) for row in csv.DictReader(body(visitor.get(f"{board}entries.csv{query}")).splitlines())],
        "md": list(map(int, re.findall(r"\]\[e(\d+)\]", body(visitor.get(f"{board}entries.md{query}"))))),
        "json": [each["id"] for each in saved["covering"] + saved["entries"]],
    }


@pytest.mark.parametrize(
    ("query", "n_rows"), [("", 4), ("?status=ranked", 1), ("?status=history", 2), ("?status=baseline&sort=score", 2)]
)
def test_the_exports_hold_the_rows_of_the_page(owner, visitor, query, n_rows):
    for job in (part(1), part(2), part(3), "full-baselines", "full-long-timeout"):
        owner.entry(job)
    found = ids_by_export(visitor, BOARD, query)
    assert len(found["page"]) == n_rows and all(ids == found["page"] for ids in found.values())
    if query:
        listed = visitor.get(f"/api/v1/boards/shell-basics/entries{query}").json()["results"]
        assert [each["id"] for each in listed] == found["page"]


def test_a_selections_exports_hold_the_full_runs_without_their_other_figures(owner, visitor):
    full, own = owner.entry(part(1, fails=TASKS[4:])), owner.entry(part(2, TASKS[:4], fails=TASKS[:1], model="x/few"))
    board = own.board.get_absolute_url()
    assert all(ids == [full.pk, own.pk] for ids in ids_by_export(visitor, board).values())
    row, _ = csv.DictReader(body(visitor.get(f"{board}entries.csv")).splitlines())
    assert (row["standing"], row["score"], row["n_trials"], row["cost_usd"]) == ("covering", "1.0", "", "")
    table = body(visitor.get(f"{board}entries.md"))
    assert "| Score | Passes | Errors | Steps |" in table and "| 75.0% | 3/4 | 0 |" in table


def test_flags_voids_and_the_display_name_travel(owner, maintainer, visitor):
    entry = owner.entry(cheat())
    owner.api.patch(f"/api/v1/jobs/{entry.job.public_id}", {"display_name": "New <prompt>"}, "application/json")
    voided = entry.trials.get(task=TASKS[5])
    maintainer.browser.post(
        f"/moderation/decide/?entry={entry.pk}&trial={voided.key}", {"action": "void", "reason": "Copied."}
    )
    for url in (f"{BOARD}entries.md", f"{BOARD}feed.atom", f"{BOARD}board.svg", f"/entries/{entry.pk}/badge.svg"):
        shared = body(visitor.get(url))
        assert all(words in shared for words in ("2 flagged", "1 voided", "New &lt;prompt")), url
    assert WARN in body(visitor.get(f"/entries/{entry.pk}/badge.svg"))


def test_markdown_is_a_narrow_table_whose_names_stay_text(owner, visitor):
    entry = owner.entry(run_of("x/__a__ *b* <i>c</i> snake_case"))
    table = body(visitor.get(f"{BOARD}entries.md"))
    page = ElementTree.fromstring(f"<p>{markdown.markdown(table, extensions=['tables'])}</p>")
    cells = ["".join(cell.itertext()) for cell in page.iter("td")]
    assert len(cells) == 6 and cells[1] == entry.model
    assert page.find(".//td/a").get("href").endswith(entry.get_absolute_url())


def texts(response):
    return [each.text for each in ElementTree.fromstring(response.content).iterfind(".//{*}text")]


def test_the_picture_is_live_and_takes_the_filters(owner, visitor, monkeypatch):
    monkeypatch.setattr("boards.views.pictures.ROWS_IN_A_PICTURE", 2)
    assert "No ranked run yet." in texts(visitor.get(f"{BOARD}board.svg"))
    for model, n in (("x/<best>", 20), ("y/mid", 10), ("x/last", 2)):
        owner.entry(run_of(model, TASKS[:n].__contains__))
    top, filtered = (texts(visitor.get(f"{BOARD}board.svg{query}")) for query in ("", "?model=x/%01"))
    assert {"x/<best>", "y/mid", "83.3%"} <= set(top) and "x/last" not in top and top[-2].startswith("2 of 3 rows")
    assert {"x/<best>", "x/last", "Only model: x/"} <= set(filtered) and "y/mid" not in filtered
    assert "No entry matches." in texts(visitor.get(f"{BOARD}board.svg?agent=nobody"))


def test_links_get_a_preview_image(owner, visitor):
    entry, images = owner.entry(run_of("x/模型 é " + "long" * 60)), set()
    for url in ("/", f"{BOARD}?model=x", entry.get_absolute_url(), entry.job.get_absolute_url()):
        [address] = re.findall(r'property="og:image" content="(.+?)"', body(visitor.get(url)))
        image = Image.open(io.BytesIO(visitor.get(address).content))
        assert (image.format, image.size) == ("PNG", (1200, 630))
        images.add(image.tobytes())
    assert len(images) == 3


def test_a_boards_warning_goes_with_its_scores(owner, maintainer, visitor):
    entry = owner.entry(run_of("x/a"))
    names = ("entries.md", "feed.atom", "board.svg", "trade-offs/cost.svg")
    urls = [*(BOARD + name for name in names), f"/entries/{entry.pk}/badge.svg"]
    assert not any("warning" in body(visitor.get(url)) for url in urls)
    maintainer.browser.post("/moderation/decide/?board=shell-basics", {"action": "warn", "reason": "It leaks."})
    assert [url for url in urls if "warning" not in body(visitor.get(url))] == []
    [row] = csv.DictReader(body(visitor.get(f"{BOARD}entries.csv")).splitlines())
    assert (row["board_has_warning"], row["has_warning"]) == ("True", "False")
    assert "its board has a warning" in body(visitor.get(entry.get_absolute_url()))


def test_shared_rows_say_how_they_were_chosen(owner, visitor):
    owner.entry(run_of("x/a"))
    for name in ("entries.md", "board.svg"):
        assert "Only model: x; by score, ascending" in body(visitor.get(f"{BOARD}{name}?model=x&sort=score"))


def test_a_selections_own_leader_is_in_its_picture_and_alone_among_the_ranked(owner, visitor, monkeypatch):
    monkeypatch.setattr("boards.views.pictures.ROWS_IN_A_PICTURE", 2)
    for model in ("x/a", "x/b"):
        owner.entry(run_of(model))
    own = owner.entry(part(2, TASKS[:4], fails=TASKS[:1], model="x/own"))
    board = own.board.get_absolute_url()
    assert {"x/a", "x/own"} <= set(texts(visitor.get(f"{board}board.svg")))
    assert all(ids == [own.pk] for ids in ids_by_export(visitor, board, "?status=ranked").values())
