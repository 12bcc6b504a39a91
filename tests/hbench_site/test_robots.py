import re

CLOSED = """
    /boards/?q=a /boards/b/tasks/?flag=x&q=a /entries/1/search/ /compare/?entry=1&entry=2 /compare/trials/
    /entries/1/history/ /entries/1/trials/k/files/agent/log.txt /jobs/j/files/ /jobs/j/files/config.json /jobs/j/archive
    /jobs/j/download /jobs/j/download.tar.gz /datasets/d/trials.csv /boards/b/entries.csv /api/v1/entries/1/search
""".split()  # noqa: SIM905
# Link previews obey robots.txt too.
OPEN = """
    / /boards/ /boards/b/ /boards/b/?sort=cost /boards/b/board.svg /boards/b/preview.png /boards/b/feed.atom /entries/1/
    /entries/1/preview.png /entries/1/badge.svg /entries/1/trials/k/ /jobs/j/ /datasets/d/ /docs/citing/ /snapshots/1/
    /boards/b/snapshots/ /api/ /about/ /static/css/base.css
""".split()  # noqa: SIM905


def test_crawlers_are_kept_off_searches_files_and_comparisons_only(visitor):
    response = visitor.get("/robots.txt")
    assert response["Content-Type"] == "text/plain"
    # Python's own parser knows no wildcards.
    rules = [re.escape(rule).replace(r"\*", ".*") for rule in re.findall(r"^Disallow: (.+)", response.text, re.M)]
    assert [path for path in CLOSED + OPEN if re.match("|".join(rules), path)] == CLOSED


def test_a_private_site_asks_for_a_sign_in(visitor, settings):
    settings.IS_PRIVATE = True
    assert visitor.get("/robots.txt").url == "/accounts/login/?next=/robots.txt"
