from datetime import date

import pytest

from boards.prices import find_prices
from tests.conftest import body
from tests.jobs import run_of

SONNET = "anthropic/claude-sonnet-4-5"
DAY = date(2026, 1, 1)


def using(model, cost, tokens=(1_000_000, 900_000, 10_000)):
    job = run_of(model)
    for i in range(len(job.trials)):
        usage = dict(zip(("n_input_tokens", "n_cache_tokens", "n_output_tokens"), tokens, strict=True))
        job.result(i).update(agent_result=usage | {"cost_usd": cost}, started_at="2026-01-01T10:00:00Z")
    return job


@pytest.mark.parametrize("prefix", ["", "anthropic/", "openai/", "litellm_proxy/anthropic/"])
def test_a_model_is_found_under_its_usual_names(prefix):
    found = find_prices(f"{prefix}claude-sonnet-4-5", DAY)
    assert (found["model"], found["input"], found["cached"], found["output"]) == (SONNET, 3, 0.3, 15)


@pytest.mark.parametrize("model", ["x/a", "hosted_vllm/gpt-5", "/", "openai/", "openai/" * 30, "[REDACTED]", "é\n"])
def test_an_unknown_model_has_no_price(model):
    assert find_prices(model, DAY) is None


def test_prices_are_those_of_the_day():
    assert [find_prices("openai/o3", day)["input"] for day in (date(2025, 5, 1), DAY)] == [10, 2]


@pytest.mark.parametrize("cost", [None, 0, 2])
def test_the_estimate_stands_beside_the_reported_cost(owner, visitor, cost):
    entry = owner.entry(using(SONNET, cost))
    found = visitor.get(f"/api/v1/entries/{entry.pk}").json()
    # 0.1 million fresh tokens at $3, 0.9 million cached at $0.30, and 0.01 million out at $15.
    assert (found["estimated_cost_usd"], found["cost_usd"]) == (pytest.approx(24 * 0.72), 48 if cost else None)
    assert (found["cost_per_trial"], found["prices"]["date"]) == (pytest.approx(cost or 0.72), "2026-01-01")
    trial = visitor.get(f"/api/v1/entries/{entry.pk}/trials").json()["results"][0]
    assert (trial["cost_usd"], trial["estimated_cost_usd"]) == (cost or None, 0.72)
    for url in (found["url"], trial["url"], "/boards/shell-basics/", "/boards/shell-basics/trade-offs/"):
        page = body(visitor.get(url))
        assert ("≈$0.72" in page and "estimate" in page and "2026-01-01" in page) == (not cost)


def test_cost_per_trial_sorts_as_it_is_shown(owner, visitor):
    def order(sort):
        return [
            each["model"] for each in visitor.get(f"/api/v1/boards/shell-basics/entries?sort={sort}").json()["results"]
        ]

    one_trial_reports = using("x/dear", None)
    one_trial_reports.result(0)["agent_result"]["cost_usd"] = 5
    for job in (using("x/unknown", 0), one_trial_reports, using(SONNET, 0), using("x/cheap", 0.5)):
        owner.entry(job)
    assert order("cost_per_trial") == ["x/cheap", SONNET, "x/dear", "x/unknown"]
    assert order("-cost_per_trial") == ["x/dear", SONNET, "x/cheap", "x/unknown"]
    assert order("cost")[:2] == ["x/dear", "x/cheap"]
