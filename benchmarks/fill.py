"""semdb and its peers side by side on the fill tasks, each task's runs one after another.

    fill.py DATA OUT [--seeds 1 2] [--hard] [--peers-python PYTHON] [--all-peers] [--only TASK ...]

The peers need an environment of their own (see fill_peers.py). Without --all-peers, a task gets
those whose error came within 7% of the best in fill_peers_seed0.jsonl, and a hard task gets
skrub's boosting. Prints a Markdown table, then the summary, both averaged over the seeds.
"""

import argparse
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
from fill_peers import PEERS
from fill_semdb import beside_peers, run_apart, summarise
from fill_tasks import HERE, specs, write_task

CONTENDS = 1.07
HARD_PEERS = ["skrub_boosting"]


def contenders(name: str, is_number: bool) -> list[str]:
    runs = pd.read_json(HERE / "fill_peers_seed0.jsonl", lines=True).dropna(subset="score")
    runs = runs[runs["task"] == name]
    errors = runs["score"] if is_number else 1 - runs["score"]
    return runs["peer"][errors <= CONTENDS * errors.min()].tolist() or HARD_PEERS


def run_peers(python: str, tasks: Path, name: str, peers: list[str]) -> pd.DataFrame:
    command = [python, HERE / "fill_peers.py", tasks, "--only", name, "--peers", *peers]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return pd.read_json(io.StringIO(printed), lines=True).dropna(subset="score")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--hard", action="store_true")
    parser.add_argument("--peers-python", default=sys.executable)
    parser.add_argument("--all-peers", action="store_true")
    parser.add_argument("--only", nargs="*")
    args = parser.parse_args()
    # These would hold NumPy to an older processor's instructions, for the peers too.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)

    results = []
    for seed in args.seeds:
        tasks = args.out / str(seed)
        for name, spec in sorted(specs(args.hard).items()):
            if args.only and name not in args.only:
                continue
            write_task(name, spec, args.data, tasks, seed)
            chosen = list(PEERS) if args.all_peers else contenders(name, spec.get("number", False))
            peers = run_peers(args.peers_python, tasks, name, chosen)
            result = run_apart(tasks / name)
            results.append({"task": name} | result | beside_peers(result, peers))
            with (args.out / "runs.jsonl").open("a") as runs:
                print(json.dumps(results[-1] | {"peers": peers.to_dict("records")}), file=runs)
    report(pd.DataFrame(results))


def report(results: pd.DataFrame) -> None:
    shown = ["peer_score", "score", "error_ratio", "peer_seconds", "seconds", "calibration"]
    print("| task | best peer |", " | ".join(shown), "|", "\n|" + "---|" * (len(shown) + 2))
    for name, runs in results.groupby("task"):
        figures = " | ".join(
            f"{figure:.3g}" if figure < 100 else f"{figure:,.0f}" for figure in runs[shown].mean()
        )
        print(f"| {name} | {', '.join(runs['peer'].unique())} | {figures} |")
    summaries = [summarise(runs.set_index("task")) for _, runs in results.groupby("seed")]
    print(pd.DataFrame(summaries).mean().round(3).to_json())


if __name__ == "__main__":
    main()
