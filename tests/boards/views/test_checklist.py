from catalog.models import Assessment
from tests.forms import Form

EDIT, PUBLIC = "/datasets/shell-basics/checklist/edit/", "/datasets/shell-basics/checklist/"
FORM = {"outcome_groups": ["d"], "T.1-answer": "yes", "T.1-reason": "Images are pinned.", "T.1-source": "task.toml"}


def test_a_shipped_assessment_is_a_model_labelled_draft_until_confirmed(maintainer, visitor):
    assert "model-labelled draft" in visitor.get("/boards/swebench-verified/").text
    form = maintainer.browser.get("/datasets/swebench-verified/checklist/edit/").context["form"]
    unchanged = {field.name: field.value() for field in form}
    maintainer.browser.post("/datasets/swebench-verified/checklist/edit/", unchanged | {"save": "confirmed"})
    assert "model-labelled draft" not in visitor.get("/boards/swebench-verified/").text
    assessment = visitor.get("/api/v1/datasets/swebench-verified").json()["assessment"]
    assert (assessment["status"], assessment["author"], len(assessment["answers"])) == ("confirmed", "keeper", 25)


def test_swe_bench_also_shows_the_authors_assessment(visitor):
    page = visitor.get("/datasets/swebench-verified/checklist/").text
    assert "Zhu et al." in page and "60.3%" in page


def test_a_draft_is_for_maintainers_only(maintainer, visitor):
    maintainer.browser.post(EDIT, FORM | {"save": "draft"})
    version = f"{PUBLIC}{Assessment.objects.first().pk}/"
    assert "Images are pinned." in maintainer.browser.get(EDIT).text
    assert "Images are pinned." not in visitor.get(PUBLIC).text
    assert (visitor.get(version).status_code, maintainer.browser.get(version).status_code) == (404, 200)


def test_the_scores_update_without_saving(maintainer):
    scores = maintainer.browser.post(EDIT, FORM | {"T.2-answer": "no"}, headers={"HX-Target": "scores"}).text
    assert "2 of 10 assessed" in scores and "<form" not in scores
    assert not Assessment.objects.filter(dataset__slug="shell-basics").exists()


def test_a_confirmed_answer_needs_a_reason(maintainer):
    assert "needs a reason" in maintainer.browser.post(EDIT, FORM | {"T.2-answer": "no", "save": "confirmed"}).text


def test_one_maintainer_does_not_overwrite_another_unawares(maintainer):
    first, stale = (Form(maintainer.browser.get(EDIT)) for _ in range(2))
    first.send(FORM | {"T.2-reason": "Theirs.", "save": "draft"})
    refused = stale.send({"T.2-reason": "Mine.", "T.3-reason": "Also mine.", "save": "draft"})
    assert "T.1 answer" in refused.text and "It was changed to “Theirs.”" in refused.text
    assert Assessment.objects.filter(dataset__slug="shell-basics").count() == 1
    Form(refused).send({"save": "draft"})
    saved = Assessment.objects.first()
    assert [each["reason"] for each in saved.answers.values()] == ["Images are pinned.", "Mine.", "Also mine."]
    assert saved.outcome_groups == ["d"]


def test_a_part_shows_its_score_only_once_all_of_it_is_assessed(maintainer, visitor):
    outcome = {f"O.d.{n}-{part}": "yes" for n in (1, 2) for part in ("answer", "reason", "source")}
    maintainer.browser.post(EDIT, FORM | outcome | {"O.d.2-answer": "no", "save": "confirmed"})
    for path in (PUBLIC, "/boards/shell-basics/"):
        assert "1 of 10 assessed" in (page := visitor.get(path).text) and "50.0%" in page and "100.0%" not in page
    scores = visitor.get("/api/v1/datasets/shell-basics").json()["assessment"]["scores"]
    assert scores["unfinished"] == {"task": [1, 10], "reporting": [0, 13]}


def test_the_editor_shows_what_the_baselines_prove(maintainer, owner):
    assert "No complete run of oracle" in maintainer.browser.get(EDIT).text
    owner.upload("full-baselines")
    page = maintainer.browser.get(EDIT).text
    assert page.count("oracle passed every one of the 24 tasks") == page.count("nop passed none of the 24") == 2
