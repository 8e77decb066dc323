"""Fits the weights that rank a question's readings, on Spider's tune split and the project's cases.

    fit_questions.py DATA WORK [--every N] [--offset K] [--write]

A reading is right if it gives the gold rows. Declining is right if no reading is. So that it is
also learned what an unanswerable question looks like, some are asked again of their database
without the columns they need. The readings depend on the present weights, so run it until the
figures settle. They are printed for databases held out from the fit. WORK caches the verdicts.
"""

import argparse
import itertools
import json
import re
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import question_cases
from questions import holds, split_of
from scipy import sparse
from scipy.optimize import minimize

import semdb
from semdb.english.answering import cells_for, with_bars
from semdb.english.deciding import empty_outline, likeliest
from semdb.english.linking.linker import Linker
from semdb.english.linking.mentions import Mentions
from semdb.english.reading import readings
from semdb.english.tokens import Question
from semdb.english.words import DATA, data
from semdb.english.writing.predicting import statement
from semdb.sql import run

MOST_READINGS, MOST_ROWS, FOLDS, FEWEST_DATABASES = 8, 501, 4, 3
PULL, SMALLEST_CHANGE = 3.0, 0.05
# Too few questions have a hop that is a wrong reading, so fitting would only ever reward them.
FIXED = ("hop ", "fact of", "taught", "unit in doubt")
DROPPED_SHARE = 0.15
OWN = (*question_cases.DATABASES, *question_cases.public("training"), *question_cases.linked())
WEIGHTS = {"question": 1, "reworded": 0.6, "unanswerable": 1, "own": 8, "own, to decline": 8}
NOTE = """\
# Fitted on Spider (Yu et al. 2018) and Spider-Syn (Gan et al. 2021), both CC BY-SA 4.0, and on the
# project's own cases. It holds no question, name or value of theirs. Do not edit it by hand.
"""


def candidates(db, text, entry, verdicts, hops=False):
    """Each reading's features and SQL, with the verdict on its rows."""
    listed = []
    with db._workspace.reading() as library:
        linker = Linker.of(library)
        for reading in readings(Mentions(linker, Question(text), hops))[:MOST_READINGS]:
            cells = cells_for(linker, reading.query)
            query = str(statement(cells, with_bars(cells, reading.query, [])))
            key = f"{entry['db']} {entry['sql']} {query}"
            if key not in verdicts:
                rows = run(
                    library, f"FROM ({query}) LIMIT {max(MOST_ROWS, len(entry['rows']) + 1)}"
                ).fetchall()
                verdicts[key] = verdict(rows, entry) | {"outline": outline(rows)}
            found = {"features": reading.features, "sql": query} | verdicts[key]
            if found["outline"] == [0]:
                found["outline"] = empty_outline(reading.query)
            listed.append(found)
    return listed


def verdict(rows, entry):
    """The best grade is taken for the truth. Gold SQL often repeats rows that semdb lists once."""
    gold = entry["rows"]
    if entry["db"] in OWN:
        right = bool(gold) and question_cases.holds(rows, gold, entry["ordered"])
        return {"right": right, "grade": right}
    right = holds(rows, gold, entry["ordered"])
    close = right or holds(list(set(map(str_row, rows))), list(set(map(str_row, gold))), False)
    return {"right": right, "grade": close and 1 + right + 2 * (len(rows[0]) == len(gold[0]))}


def outline(rows):
    columns = (str(sorted(map(str, column))) for column in zip(*rows, strict=True))
    return [zlib.crc32(column.encode()) for column in columns] or [0]


def str_row(row):
    return tuple(value if isinstance(value, int | float) else str(value) for value in row)


def drop_some_columns(db):
    """Drops a share of the columns that are neither keys nor links, and gives their names."""
    with db._workspace.reading() as library:
        plain = [
            (table, column.name)
            for table in library.schema.tables
            for column in table.columns[1:]
            if column.role not in ("identifier", "link") and column.name not in table.key
        ]
    dropped = [(t, c) for t, c in plain if zlib.crc32(c.lower().encode()) / 2**32 < DROPPED_SHARE]
    for table, column in dropped:
        db.sql(f'ALTER TABLE {table.sql} DROP COLUMN "{column}"')
    return {column.lower() for _, column in dropped}


def gather(folder, entries, verdicts):
    for name, group in itertools.groupby(entries, key=lambda entry: entry["db"]):
        group = list(group)
        with semdb.connect(folder / f"{name}.sqlite") as db:
            for entry, field in itertools.product(group, ("question", "reworded")):
                if field == "question" or entry[field] != entry["question"]:
                    found = candidates(db, entry[field], entry, verdicts)
                    yield entry | {"field": field, "readings": found}
            dropped = drop_some_columns(db)
            for entry in group:
                if dropped & set(re.findall(r"\w+", entry["sql"].lower())):
                    found = candidates(db, entry["question"], entry, verdicts)
                    yield entry | {"field": "unanswerable", "readings": found}


def gather_own(db, name, verdicts):
    """Analysts ask more tersely than Spider does, and of things that it never asks."""
    for kind in ("recorded", "training", "predicted"):
        for case in question_cases.cases(name, kind):
            # Readings are judged without predicting gaps, which takes no part in reading.
            query = re.sub(
                r", (round\(sum\(PROBABILITY\(.*?\)\)\)|\w+\(PREDICT\(\w+\)\))",
                "",
                case.get("sql", ""),
            )
            query = re.sub(r"PREDICT\(((\w\.)?\w+)\)", r"\1", query)
            rows = db.sql(query).fetchall() if query else []
            entry = case | {"db": name, "sql": query, "rows": rows, "ordered": case.get("ordered")}
            found = candidates(db, case["question"], entry, verdicts, hops=True)
            yield entry | {"field": "own" if query else "own, to decline", "readings": found}


class Problem:
    """A row for each reading, and one of zeros for declining each question."""

    def __init__(self, asked):
        seen = {(q["db"], f) for q in asked for r in q["readings"] for f in r["features"]}
        spread, priors = Counter(feature for _, feature in seen), data("priors")
        self.names = sorted({f for f, n in spread.items() if n >= FEWEST_DATABASES} | set(priors))
        self.prior = np.array([priors.get(name, 0.0) for name in self.names], float)
        column = {name: place for place, name in enumerate(self.names)}
        rows, self.right, self.owner = [], [], []
        for number, question in enumerate(asked):
            found = question["readings"]
            rows += [[column[f] for f in r["features"] if f in column] for r in found] + [[]]
            grades = [r["grade"] for r in found]
            self.right += [0 < grade == max(grades) for grade in grades] + [not any(grades)]
            self.owner += [number] * (len(found) + 1)
        ends = np.cumsum([0, *map(len, rows)])
        shape = len(rows), len(self.names)
        self.x = sparse.csr_array((np.ones(ends[-1]), np.concatenate(rows), ends), shape)
        self.right, self.owner = np.array(self.right), np.array(self.owner)
        self.weight = np.array([WEIGHTS[question["field"]] for question in asked])

    def chances(self, weights):
        odds = np.exp(np.clip(self.x @ weights, -80, 80))
        return odds / np.bincount(self.owner, odds)[self.owner]

    def fit(self, among):
        def loss(weights):
            chances = self.chances(weights)
            right, counts = np.bincount(self.owner, chances * self.right), among * self.weight
            pull = (chances - chances * self.right / right[self.owner]) * counts[self.owner]
            away = weights - self.prior
            return -np.log(right) @ counts + PULL * away @ away / 2, self.x.T @ pull + PULL * away

        bounds = [
            (prior, prior) if name.startswith(FIXED) else (None, None)
            for name, prior in zip(self.names, self.prior, strict=True)
        ]
        return minimize(loss, self.prior, jac=True, bounds=bounds, options={"maxiter": 150}).x


def outcome(ranked):
    chances = [reading["chance"] for reading in ranked] or [0]
    place = likeliest(chances, lambda place: set(ranked[place]["outline"]))
    return "declined" if place is None else "right" if ranked[place]["right"] else "wrong"


def report(asked, problem):
    fold_of = {name: fold % FOLDS for fold, name in enumerate(OWN)}
    folds = np.array(
        [fold_of.get(q["db"], zlib.crc32(q["db"].encode()) // 4 % FOLDS) for q in asked]
    )
    chances = np.zeros(len(problem.owner))
    for fold in range(FOLDS):
        held = (folds == fold)[problem.owner]
        chances[held] = problem.chances(problem.fit(folds != fold))[held]
    counts = {}
    for question, own in zip(
        asked, np.split(chances, np.flatnonzero(np.diff(problem.owner)) + 1), strict=True
    ):
        for reading, chance in zip(question["readings"], own, strict=False):
            reading["chance"] = chance
        ranked = sorted(question["readings"], key=lambda reading: -reading["chance"])
        question["outcome"] = outcome(ranked)
        count = counts.setdefault(question["field"], Counter())
        count.update([question["outcome"], "asked"])
        count["best is right"] += bool(ranked and ranked[0]["right"])
        count["some is right"] += any(reading["right"] for reading in question["readings"])
    for field, count in counts.items():
        total = count.pop("asked")
        print(field, total, {key: round(n / total, 3) for key, n in sorted(count.items())})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--offset", type=int, default=0)
    parser.add_argument("--write", action="store_true", help="replace the packaged weights")
    args = parser.parse_args()
    folder = args.data / "questions" / "spider"
    entries = map(json.loads, (folder / "questions.jsonl").read_text().splitlines())
    entries = [e for e in entries if split_of(e["db"]) == "tune"][args.offset :: args.every]
    cache = args.work / "verdicts.json"
    verdicts = json.loads(cache.read_text()) if cache.exists() else {}
    asked = list(gather(folder, entries, verdicts))
    for name in OWN:
        with question_cases.database(name, args.data) as db:
            asked += gather_own(db, name, verdicts)
    cache.write_text(json.dumps(verdicts))
    problem = Problem(asked)
    report(asked, problem)
    if args.write:
        write(problem, problem.fit(np.ones(len(asked))))


def write(problem, weights):
    lines = [
        f"{json.dumps(name)} = {weight:.2f}"
        for name, weight, prior in zip(problem.names, weights, problem.prior, strict=True)
        if abs(weight - prior) >= SMALLEST_CHANGE
    ]
    (DATA / "weights.toml").write_text(NOTE + "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
