"""Columns that only a network explains, through plain PREDICT on default settings.

    neighbours.py DATA [--split test] [--seed 1] [--only cora mutagenicity]

Cora: a paper's topic from its words and citations, given the 140 standard labels and scored on
the standard rows of --split. Mutagenicity: a molecule's class from its atoms and bonds, with a
fifth hidden at random by --seed. Each runs with and without the messages passed along networks.
"""

import argparse
import json
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from fill_semdb import WRITTEN_FROM, calibration_error

import semdb
from semdb.relations import context

# The tables with the answers hidden, the table and its column, and the answers to score by key.
Task = tuple[dict[str, pd.DataFrame], str, str, pd.Series]


def read(folder: Path) -> dict[str, pd.DataFrame]:
    return {path.stem: pd.read_csv(path) for path in sorted(folder.glob("*.csv"))}


def cora(folder: Path, args: argparse.Namespace) -> Task:
    tables = read(folder)
    papers = tables["papers"]
    split = pd.read_csv(folder / "splits" / "planetoid.csv").set_index("paper_id")["split"]
    truth = papers.set_index("paper_id")["topic"].loc[split.index[split == args.split]]
    papers["topic"] = papers["topic"].where(papers["paper_id"].map(split) == "train")
    return tables, "papers", "topic", truth


def mutagenicity(folder: Path, args: argparse.Namespace) -> Task:
    tables = read(folder)
    molecules = tables["molecules"]
    hidden = np.random.default_rng(args.seed).permutation(len(molecules)) < len(molecules) // 5
    truth = molecules.set_index("molecule_id")["mutagenic"][hidden]
    molecules["mutagenic"] = molecules["mutagenic"].mask(hidden)
    return tables, "molecules", "mutagenic", truth


def run(task: Task) -> dict:
    tables, table, column, truth = task
    start = time.perf_counter()
    with semdb.connect(tables) as db:
        query = f"SELECT {truth.index.name}, PREDICT({column}), CONFIDENCE({column}) FROM {table}"
        got = db.sql(query).df().set_index(truth.index.name).loc[truth.index]
    seconds = time.perf_counter() - start
    right = got[column].to_numpy(object) == truth.to_numpy(object)
    confidence = got[f"{column}_confidence"].to_numpy(float)
    figures = {
        "accuracy": right.mean(),
        "confidence": confidence.mean(),
        "calibration": calibration_error(confidence, right),
        "written": np.mean(confidence >= WRITTEN_FROM),
        "written_wrong": np.mean((confidence >= WRITTEN_FROM) & ~right),
        "seconds": seconds,
    }
    return {name: round(float(figure), 3) for name, figure in figures.items()}


def main() -> None:
    tasks = {"cora": cora, "mutagenicity": mutagenicity}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="*", choices=list(tasks), default=list(tasks))
    args = parser.parse_args()
    for name in args.only:
        task = tasks[name](args.data / "tables" / name, args)
        print(name, json.dumps(run(task)), flush=True)
        with patch.object(context, "MOST_NETWORKS", 0):
            print(name, "without messages", json.dumps(run(task)), flush=True)


if __name__ == "__main__":
    main()
