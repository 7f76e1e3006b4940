"""Every relative link in the manual leads to a file, and to a heading if it names one."""

import re

import pytest

from tests.docs.pages import FENCED, REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def prose_of(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """Name the headings as GitHub does, which numbers those that repeat."""
    names = [
        re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        for heading in re.findall(r"(?m)^#+ (.*)$", prose_of(page))
    ]
    return {*names, *(f"{name}-{n}" for name in names for n in range(1, names.count(name)))}


def links_of(page):
    without_code = re.sub(r"`[^`]*`", "", prose_of(page))
    return re.findall(r"\]\((?!\w+:)([^)\s]+)\)", without_code)


def broken_links_of(page):
    for link in links_of(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_every_link_resolves(page):
    assert list(broken_links_of(page)) == []


def test_the_readme_leads_to_every_page():
    linked = {REPOSITORY / link.partition("#")[0] for link in links_of(PAGES[0])}
    assert set(PAGES[1:]) <= linked


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `--top` flag's use\n```sh\n# comment\n```\n"
        "[a](#the---top-flags-use) [b](page.md#comment) [c](gone.md) [d](https://example.com)\n"
    )
    assert list(broken_links_of(page)) == ["page.md#comment", "gone.md"]
