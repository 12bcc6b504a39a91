"""A page on another origin reads the API."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

FETCH = "([url, options]) => fetch(url, options).then((response) => response.status, () => 'blocked')"


def test_another_site_reads_as_a_visitor_and_no_more(maintainer_page, site, tmp_path):
    def fetch(path, **options):
        return maintainer_page.evaluate(FETCH, [site.url + path, options])

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        Thread(target=other.serve_forever, daemon=True).start()
        maintainer_page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert fetch("/api/v1/boards") == fetch("/boards/shell-basics/entries.csv") == 200
    assert fetch("/api/v1/boards", headers={"Content-Type": "application/json"}) == 200
    assert (fetch("/api/v1/none"), fetch("/api/v1/account")) == (404, 401)
    assert fetch("/api/v1/account", credentials="include") == "blocked"
    assert fetch("/api/v1/account", headers={"Authorization": f"Bearer {site.key}"}) == "blocked"
    assert fetch("/api/v1/identify", method="POST") == fetch("/boards/") == "blocked"
