"""The manual's Python sessions."""

import doctest
import re

import pytest


def check_page(root, page):
    blocks = re.findall(r"^```pycon\n(.*?)^```", (root / page).read_text(), re.M | re.S)
    session = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    results = doctest.DocTestRunner().run(session)
    assert results.attempted > 0 and results.failed == 0


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/python.md", "docs/functions.md", "docs/networks.md", "docs/semirings.md"],
)
def test_page(root, monkeypatch, page):
    monkeypatch.chdir(root)
    check_page(root, page)
