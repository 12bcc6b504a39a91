"""The docs as pages, and every link that leads to them."""

import re

import pytest

from hbench_site.reference import PAGES
from tests.jobs import ROOT

PACKAGES = ("benchmarks", "boards", "catalog", "client", "hbench_site", "registries", "wording")
ANCHOR = r"(?:#([\w-]+))?"
# Each gives a page's name and an anchor: a template tag, a call of `reverse`, an address, a file.
LINKS = [
    rf"""url ['"]docs-page['"] ['"]([\w/-]+)['"] %}}{ANCHOR}""",
    rf"""['"]docs-page['"], args=[\[(]['"]([\w/-]+)['"],?[\])]\)(?:}}| \+ ['"])?{ANCHOR}""",
    rf"(?<![a-z])/docs/([\w/-]+)/(?![\w/-]){ANCHOR}",
    rf"\bdocs/([\w/-]+)\.md{ANCHOR}",
]


def links_in(text):
    return {link for pattern in LINKS for link in re.findall(pattern, text)}


@pytest.fixture
def pages(visitor):
    return {name: visitor.get(f"/docs/{name}/").text for name in PAGES}


def broken(links, pages):
    return {
        (name, anchor)
        for name, anchor in links
        if name not in pages or (anchor and f' id="{anchor}"' not in pages[name])
    }


def test_every_file_is_a_page_and_is_in_the_readme(pages):
    files = {path.relative_to(ROOT / "docs").with_suffix("").as_posix() for path in (ROOT / "docs").rglob("*.md")}
    assert files == set(pages) == {name for name, _ in links_in((ROOT / "README.md").read_text())}
    for name, page in pages.items():
        assert f'href="/docs/{name}/" aria-current="page"' in page
        assert not re.search(r"^(<p>)?\|", page, re.MULTILINE), f"a table of {name} is shown as text"


@pytest.mark.parametrize("name", ["checks", "dev", "speed", "../README", "dev/../start"])
def test_nothing_else_is_a_page(visitor, name):
    assert visitor.get(f"/docs/{name}/").status_code == 404


def test_the_docs_link_to_pages_and_anchors_that_exist(pages):
    for name, page in pages.items():
        targets = re.findall(r'href="(?!https?://)([^"]*)"', page.partition("<article")[2].partition("</article>")[0])
        targets = [f"/docs/{name}/{target}" if target.startswith("#") else target for target in targets]
        assert [target for target in targets if not links_in(target) or broken(links_in(target), pages)] == [], name


def test_the_rest_of_the_project_links_to_pages_and_anchors_that_exist(pages):
    patterns = ["*.md", "compose.yaml", ".ci/*", "client/*.md", "templates/**/*.*", "static/**/*.js"]
    patterns += [f"{package}/**/*.py" for package in PACKAGES]
    links = {path: links_in(path.read_text()) for pattern in patterns for path in ROOT.glob(pattern)}
    assert {path: faults for path, found in links.items() if (faults := broken(found, pages))} == {}


@pytest.mark.parametrize(
    "form",
    [
        "{% url 'docs-page' 'NAME' %}#ANCHOR",
        'reverse("docs-page", args=["NAME"]) + "#ANCHOR"',
        "see /docs/NAME/#ANCHOR.",
        "[text](../docs/NAME.md#ANCHOR)",
    ],
)
def test_a_broken_link_of_each_form_is_noticed(pages, form):
    for name, anchor, is_broken in [("dev/speed", "method", False), ("dev/speed", "none", True), ("none", "a", True)]:
        links = links_in(form.replace("NAME", name).replace("ANCHOR", anchor))
        assert links == {(name, anchor)} and bool(broken(links, pages)) == is_broken
