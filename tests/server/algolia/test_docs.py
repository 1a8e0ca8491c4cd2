"""The manual shows the very code that the browser tests run."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/instantsearch.md").read_text()


def test_the_snippets_are_the_examples():
    connect, use = re.findall(r"```js\n(.*?)```", PAGE, re.DOTALL)
    assert connect == (ROOT / "examples/instantsearch/connect.js").read_text()
    assert use in (ROOT / "examples/instantsearch/shop.js").read_text()


def test_the_key_for_a_page_opens_the_search(algolia):
    [code] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    keys = set()
    for customer in "ann", None:
        exec(code, names := {"shop": algolia.shop, "customer_id": customer})
        assert algolia.search("mug", key=names["key"])["nbHits"] == 24
        keys.add(names["key"])
    assert len(keys) == 2
