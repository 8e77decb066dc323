"""What each witness is worth: the error on the fill tasks when the judge does not hear it.

    fill_ablation.py TASKS [--only TASK ...]

TASKS is a folder written by fill_tasks.py. Prints, for each variant, the geometric mean and the
highest of its error over the whole panel's.
"""

import argparse
import tempfile
from contextlib import ExitStack, nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from fill_peers import read_task, score

import semdb
from semdb.relations import column
from semdb.relations.judges.checking import Checking
from semdb.relations.witnesses.testimony import Testimony
from semdb.space import Space

WITNESSES = {
    "hop": ("hop", "near", "neighbours", "three nearest", "likeness"),
    "the second hop": ("hop on wording", "likeness in wording"),
    "forest": ("forest",),
    "the boosted witness": ("boosting",),
    "votes": ("votes ", "voters "),
    "mentions": ("words in", "letters in", "meaning"),
    "line": ("line",),
}


def silencing(*witnesses: str):
    prefixes, of_all = sum((WITNESSES[name] for name in witnesses), ()), Testimony.of_all

    def quieter(parts):
        said = of_all(parts)
        for words in (said.scores, said.facts):
            words.update({name: words[name] * 0 for name in words if name.startswith(prefixes)})
        return said

    return patch.object(Testimony, "of_all", quieter)


def no_spans():
    return patch("semdb.relations.witnesses.spans.LEAST_NEW", 2)


def no_boosting():
    return [patch.object(Checking, "may_boost", False)]


VARIANTS = {
    "all": lambda: [nullcontext()],
    "the hop alone": lambda: [silencing(*list(WITNESSES)[1:]), no_spans(), *no_boosting()],
    **{f"without {name}": lambda name=name: [silencing(name)] for name in WITNESSES},
    "without spans": lambda: [no_spans()],
    "without meaning": lambda: [patch.object(Space, "available", lambda space: False)],
    "without world facts": lambda: [patch("semdb.world.places_in", lambda names: None)],
    "without boosting": no_boosting,
}


def error(folder: Path, variant: str, store: Path) -> float:
    task, _, truth = read_task(folder)
    target, kind = f'"{task["target"]}"', "DOUBLE" if task["number"] else "VARCHAR"
    query = f'SELECT row_id, PREDICT({target})::{kind} FROM "{task["table"]}" WHERE {target} ISNULL'
    with ExitStack() as stack:
        # The variants share the encoded texts and nothing else.
        for change in [patch.object(column, "RECIPE", variant), *VARIANTS[variant]()]:
            stack.enter_context(change)
        with semdb.connect(folder / "tables", store=store) as db:
            predicted = pd.Series(dict(db.sql(query).fetchall())).reindex(truth.index)
    found = score(task, truth, predicted)
    return found if task["number"] else max(1 - found, 0.005)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--only", nargs="*")
    args = parser.parse_args()
    errors = {}
    for folder in sorted(args.tasks.iterdir()):
        if not args.only or folder.name in args.only:
            with tempfile.TemporaryDirectory() as scratch:
                store = Path(scratch) / "store.h5"
                errors[folder.name] = {name: error(folder, name, store) for name in VARIANTS}
    ratios = pd.DataFrame(errors) / pd.DataFrame(errors).loc["all"]
    for variant, row in ratios.iterrows():
        mean = np.exp(np.log(row).mean())
        print(f"| {variant} | {mean:.2f} | {row.max():.2f} ({row.idxmax()}) |")


if __name__ == "__main__":
    main()
