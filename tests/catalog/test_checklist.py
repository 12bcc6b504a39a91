import json

import pytest

from catalog.checklist import ITEMS, published_assessments, score
from catalog.shipped import DATA_DIR

PUBLISHED = json.loads((DATA_DIR / "checklist/items.json").read_bytes())["published"]
ALL_YES = {item.id: "yes" for item in ITEMS}


def test_the_checklist_is_whole():
    assert (len(ITEMS), len(PUBLISHED)) == (43, 10)


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_assessment_comes_out_at_its_published_scores(name):
    scores, wanted = published_assessments()[name].scores, PUBLISHED[name]["scores"]
    assert {part: round(getattr(scores, part) * 100, 1) for part in wanted} == wanted


def test_not_applicable_is_a_yes_except_in_the_outcome_part():
    answers = ALL_YES | {"T.1": "not-applicable", "T.2": "no", "O.g.1": "not-applicable", "O.g.2": "no", "O.a.1": "no"}
    scores = score(answers, ["g"])
    assert (scores.task, scores.outcome, scores.reporting) == (0.9, 0.5, 1)
    assert scores.overall == pytest.approx(0.8)


def test_only_an_open_item_that_applies_withholds_the_overall_score():
    assert score(ALL_YES | {"O.a.1": "not-assessed"}, ["d"]).overall == 1
    scores = score(ALL_YES | {"R.1": "not-assessed", "R.2": "no"}, ["d"])
    assert (scores.reporting, scores.overall, scores.n_open) == (11 / 12, None, 1)
