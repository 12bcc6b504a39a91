from catalog.models import Assessment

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
    assert "50.0%" in scores and "<form" not in scores
    assert not Assessment.objects.filter(dataset__slug="shell-basics").exists()


def test_a_confirmed_answer_needs_a_reason(maintainer):
    assert "needs a reason" in maintainer.browser.post(EDIT, FORM | {"T.2-answer": "no", "save": "confirmed"}).text


def test_one_maintainer_does_not_overwrite_another_unawares(maintainer):
    maintainer.browser.post(EDIT, FORM | {"save": "draft"})
    refused = maintainer.browser.post(EDIT, FORM | {"save": "draft"})
    assert "has saved another version" in refused.text
    again = FORM | {"save": "draft", "based_on": refused.context["form"]["based_on"].value()}
    assert maintainer.browser.post(EDIT, again).status_code == 302


def test_the_editor_shows_what_the_baselines_prove(maintainer, owner):
    assert "No complete run of oracle" in maintainer.browser.get(EDIT).text
    owner.upload("full-baselines")
    page = maintainer.browser.get(EDIT).text
    assert page.count("oracle passed every one of the 24 tasks") == page.count("nop passed none of the 24") == 2
