"""Time and memory of learning and backfilling a large table, and of warm queries on it.

    scale.py [--rows N] [--columns]

The table is made up by a seeded formula: 20 columns, with a fifth of `grade` empty. With
--columns, ten columns have gaps, and filling all ten is timed beside filling one. A one-row query
is timed on rows not yet predicted, and again after a larger query has predicted them.
"""

import argparse
import json
import multiprocessing
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb

GAPPY = ["grade", "kind", "maker", "region", "size", "load", "wear", "cost", "built", "active"]
TABLE = """
    CREATE MACRO lot(i, salt) AS hash(hash(i), salt) % 1000003 / 1000003;
    CREATE TABLE whole AS
    SELECT *, CASE WHEN score > 1.25 THEN 'poor' WHEN score > 0.85 THEN 'fair' ELSE 'good' END grade
    FROM (
        SELECT *, 0.8 * lot(site, 1) + 0.5 * wear + 0.3 * lot(kind, 2) + 0.2 * active::INT
            + 0.15 * lot(id, 3) AS score
        FROM (
            SELECT 'A-' || left(hash(i, 0)::VARCHAR, 7) || i AS id, 'S' || site AS site,
                'R' || site % 40 AS region, 'K' || kind AS kind,
                'M' || kind * 25 + floor(lot(i, 4) * 40)::INT AS maker,
                round(10 + 5 * kind + 8 * lot(i, 5), 1) AS size,
                round(100 * kind * lot(i, 6) + 50 * lot(i, 5)) AS load,
                round(0.7 * age + 0.3 * lot(i, 7), 3) AS wear,
                round(exp(5 + kind / 4 + lot(i, 8)), 2) AS cost,
                DATE '2025-01-01' - (age * 15000)::INT AS built, age + lot(i, 9) > 0.8 AS active,
                'crew ' || floor(lot(i, 10) * 200)::INT AS crew,
                ['north', 'south', 'east', 'west'][1 + floor(lot(i, 11) * 4)::INT] AS side,
                ['worn', 'cracked', 'clean', 'loose', 'painted'][1 + floor(lot(i, 12) * 5)::INT]
                    || ' part ' || floor(lot(i, 13) * 5000)::INT AS note,
                round(lot(i, 14) * 90, 4) AS x, round(lot(i, 15) * 180, 4) AS y,
                floor(lot(i, 16) * 30)::INT AS visits, round(lot(i, 17), 3) AS ratio,
                DATE '2024-01-01' + floor(lot(i, 18) * 365)::INT AS seen
            FROM (
                SELECT i, floor(lot(i, 19) * $rows / 50)::INT AS site,
                    floor(lot(i, 20) * 8)::INT AS kind, lot(i, 21) AS age
                FROM range($rows) r(i))))"""


def make(path: Path, rows: int, gappy: list[str]) -> None:
    with duckdb.connect(path) as duck:
        duck.execute(TABLE.replace("$rows", str(rows)))
        emptied = ", ".join(f"if(lot(id, '{c}') < 0.2, NULL, {c}) AS {c}" for c in gappy)
        duck.execute(
            f"CREATE TABLE assets AS SELECT * EXCLUDE (score) REPLACE ({emptied}) FROM whole"
        )
        duck.execute(f"COPY (SELECT id, grade FROM whole) TO '{path.with_suffix('.parquet')}'")
        duck.execute("DROP TABLE whole; DROP MACRO lot")


def backfill(path: Path, columns: list[str], dry_run: bool) -> dict:
    import semdb

    start = time.perf_counter()
    with semdb.connect(path, store=path.with_name(f"{len(columns)}.h5")) as db:
        report = db.backfill("assets", columns, dry_run=dry_run)
    seconds = time.perf_counter() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    figures = {"seconds": round(seconds, 1), "gigabytes": round(gigabytes, 2)}
    return figures | {"filled": report.filled, "left": report.left}


def warm_queries(path: Path) -> dict:
    import semdb

    with semdb.connect(path, store=path.with_name("1.h5")) as db:
        truths = f"'{path.with_suffix('.parquet')}' t ON t.id = row_name"
        written = f"SELECT avg((value = t.grade)::INT) FROM semdb.predictions JOIN {truths}"
        [(right,)] = db.sql(written).fetchall()
        db.undo()
        keys = db.sql("SELECT id FROM assets WHERE grade IS NULL LIMIT 40").fetchall()
        figures = {"written_right": round(right, 3), "one_row_ms": one_row_ms(db, keys)}
        db.sql("SELECT count(PREDICT(grade)) FROM assets WHERE rowid < 100000").fetchall()
        return figures | {"one_row_again_ms": one_row_ms(db, keys)}


def one_row_ms(db, keys: list[tuple[str]]) -> float:
    times = []
    for key in keys:
        start = time.perf_counter()
        db.sql("SELECT PREDICT(grade), CONFIDENCE(grade) FROM assets WHERE id = ?", key).fetchall()
        times.append(time.perf_counter() - start)
    return round(statistics.median(times) * 1000, 1)


def apart(work, *arguments):
    """In a process of its own, so that imports are timed and memory is its alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "assets.duckdb"
        apart(make, path, args.rows, GAPPY if args.columns else GAPPY[:1])
        figures = {"rows": args.rows, "one": apart(backfill, path, GAPPY[:1], args.columns)}
        if args.columns:
            figures["ten"] = apart(backfill, path, GAPPY, True)
        else:
            figures |= apart(warm_queries, path)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
