from django.urls import resolve

from benchmarks.addresses import SKIPPED, addresses, routes

NAMES = {
    **dict.fromkeys(["entry", "second", "imitation", "pooled", "flagged", "decision_id"], 1),
    **dict.fromkeys(["partial", "partial beside many", "rerun"], 1),
    **dict.fromkeys(["slug", "job_id", "trial", "job_name", "token_key", "snapshot_id", "team"], "a"),
    "upload_id": "00000000-0000-0000-0000-000000000000",
    "boards": {"any": "a"},
    "rows": {},
}


def test_the_benchmark_has_an_address_for_every_route():
    reached = {resolve(address.partition("?")[0]).route for address in addresses(NAMES).values()}
    assert {route for route, _ in routes() if not SKIPPED.match(route)} - reached == set()
