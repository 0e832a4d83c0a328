"""The manual's Python sessions."""

import doctest
import re

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_page(root, monkeypatch, page):
    monkeypatch.chdir(root)
    blocks = re.findall(r"^```pycon\n(.*?)^```", (root / page).read_text(), re.M | re.S)
    session = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    results = doctest.DocTestRunner().run(session)
    assert results.attempted > 0 and results.failed == 0
