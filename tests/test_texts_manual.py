"""The manual's examples of teaching, extraction and world facts run on the demo's register."""

import re
from pathlib import Path

import pytest

import semdb
from semdb.demo.utility import make

DOCS = Path(__file__).parent.parent / "docs"


@pytest.mark.parametrize(
    ("page", "holds"),
    [
        ("teaching.md", "species.predict('trout').fetchall()[0][1] == 'fish'"),
        ("extract.md", "found['label'].count() == 1"),
        ("world.md", "places.fact('region')['value'][0].as_py() == 'Ontario'"),
    ],
)
def test_a_pages_examples_run(page, holds):
    with semdb.connect(make(towers=200), language_model=None) as db:
        names = {"semdb": semdb, "db": db}
        for block in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S):
            exec(block, names)
        assert eval(holds, names)
