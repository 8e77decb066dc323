"""The manual's examples of describing, backfilling and review run on the demo's register."""

import re
from pathlib import Path

import pytest

import semdb
from semdb.demo.utility import make

DOCS = Path(__file__).parent.parent / "docs"


@pytest.mark.parametrize(
    ("page", "made", "holds"),
    [
        ("tables.md", "db.describe()", "db.describe('towers').df().role.eq('link').any()"),
        ("backfill.md", "semdb.fill(", "filled.height.count() > frame.height.count()"),
        ("backfill.md", "location.weather", "'weather' in db.sql('FROM towers').columns"),
        ("notebooks.md", "db.apply(", "applied.filled == len(proposals) > 0"),
    ],
)
def test_an_example_runs(page, made, holds):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)
    with semdb.connect(make(towers=200), language_model=None) as db:
        names = {"semdb": semdb, "db": db, "frame": db.sql("FROM towers").df()}
        exec(next(block for block in blocks if made in block), names)
        assert eval(holds, names)
