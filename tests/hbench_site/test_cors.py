"""Pages on other sites may read what a visitor can, and nothing else."""

import pytest

BOARD = "/api/v1/boards/shell-basics"
EXPORTS = [f"/boards/shell-basics/entries.{kind}" for kind in ("csv", "json", "md")]


def allows(response):
    return {name: value for name, value in response.items() if name.startswith("Access-Control-Allow")}


def preflight(client, method):
    return client.options(BOARD, headers={"Origin": "http://other.test", "Access-Control-Request-Method": method})


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((path, 200) for path in (BOARD, *EXPORTS)),
        *(("/api/v1/boards/none", 404), ("/api/v1/none", 404), ("/api/v1/jobs", 401), ("/api/v1/boards?q=%00", 400)),
    ],
)
def test_a_visitors_read_is_open_to_any_origin(visitor, path, status):
    for response in (visitor.get(path), visitor.head(path)):
        assert (response.status_code, allows(response)) == (status, {"Access-Control-Allow-Origin": "*"})
        assert "Cookie" in response["Vary"] and "Authorization" in response["Vary"]


def test_a_revalidated_response_stays_open(visitor):
    again = visitor.get(BOARD, headers={"If-None-Match": visitor.get(BOARD)["ETag"]})
    assert (again.status_code, again["Access-Control-Allow-Origin"]) == (304, "*")


def test_a_preflight_allows_reads_without_a_token(visitor):
    response = preflight(visitor, "GET")
    assert (response.status_code, response["Access-Control-Allow-Methods"]) == (204, "GET, HEAD")
    assert "Authorization" not in str(allows(response)) and "Credentials" not in str(allows(response))


def test_credentials_writes_and_pages_are_closed(owner, visitor):
    responses = [client.get(path) for client in (owner.api, owner.browser) for path in (BOARD, EXPORTS[0])]
    responses += [preflight(visitor, method) for method in ("POST", "PATCH", "DELETE")]
    responses += [visitor.post("/api/v1/identify"), visitor.get("/boards/shell-basics/"), visitor.get("/api/")]
    assert not any(map(allows, responses))


def test_a_private_site_is_closed(visitor, settings):
    settings.IS_PRIVATE = True
    assert not any(map(allows, [visitor.get(BOARD), visitor.get(EXPORTS[0]), preflight(visitor, "GET")]))
