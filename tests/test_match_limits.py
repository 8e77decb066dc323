"""Past each of MATCH's limits comes a quick refusal, within a cap on memory and processor time."""

import subprocess
import sys
from pathlib import Path

import pytest

import semdb

LIMITS = {
    "MATCH " + ", ".join(["()"] * 65) + " RETURN 1": "64 nodes",
    "MATCH (a) RETURN " + ", ".join(f"1 AS c{i}" for i in range(201)): "200 columns",
    "MATCH (a) RETURN 1" + " + 1" * 100: "100 terms",
    "MATCH (a) RETURN a;" * 51: "50 MATCH queries",
    "MATCH (a)-[:next*1..101]->(b) RETURN b": "paths of 101 edges",
    "MATCH ({id: 0})-[:next*]->(b) RETURN b": "100 edges",
    "MATCH (a), (b) RETURN a, b LIMIT 1": "can hold 20,000,000",
    "MATCH (a)-[:in]->()<-[:in]-(b) RETURN count(*)": "can hold 20,000,000",
    "MATCH (a)-[:in*]-(b) RETURN a, b": "can hold 20,000,000",
    "MATCH (a) WHERE EXISTS { (a)-->()<--(b) WHERE a <> b } RETURN count(*)": "can hold",
    # What is not returned is merged away, so this is no cause for refusal.
    "MATCH (a)-[:in]->()<-[:in]-(b) RETURN b LIMIT 1 WITH CONFIDENCE 1": "[('0',)]",
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_past_a_limit_comes_a_quick_refusal():
    program = f"""import resource, semdb
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
db = semdb.connect()
db.load([(i, "next", i + 1) for i in range(200)], "chain", triples=True)
db.load([(i, "in", "hub") for i in range(50_000)], "star", triples=True)
for query in {list(LIMITS)}:
    try: print(db.sql(query).fetchall())
    except semdb.Error as error: print(repr(str(error)))"""
    root = Path(semdb.__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=root)
    assert done.returncode == 0, done.stderr
    for line, (query, message) in zip(done.stdout.splitlines(), LIMITS.items(), strict=True):
        assert message in line, query
