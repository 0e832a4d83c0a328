"""The manual's Python sessions."""

import doctest
import re

import pytest


def check_page(root, page, with_torch=False):
    """Runs a page's sessions. Those that import PyTorch belong to the tests that have it."""
    blocks = re.findall(r"^```pycon\n(.*?)^```", (root / page).read_text(), re.M | re.S)
    blocks = [block for block in blocks if with_torch or not re.search(r"import .*torch", block)]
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
