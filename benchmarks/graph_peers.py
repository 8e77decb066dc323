"""Train PyKEEN's ComplEx on a graph, and print its figures as one JSON line.

    graph_peers.py FOLDER [--valid] [--set NAME=VALUE ...]

Each query is scored against all entities under a softmax, with inverse triples, small start
vectors and a cubic penalty. Training stops early on the validation file. `seconds` are those of
training up to the best epoch: imports, reading, evaluation and later epochs are all left out.
Needs pykeen.
"""

import argparse
import copy
import json
import logging
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import ComplEx
from pykeen.training import LCWATrainingLoop, TrainingCallback
from pykeen.triples import TriplesFactory

SETTINGS = {"width": 256, "rate": 0.1, "penalty": 0.005, "batch": 256}
EVERY, PATIENCE, MOST_EPOCHS = 3, 2, 150
LEAST_GAIN = 0.001


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def run(folder: Path, split: str, width: int, rate: float, penalty: float, batch: int) -> dict:
    train = TriplesFactory.from_path(folder / "train.tsv", create_inverse_triples=True)
    ids = {"entity_to_id": train.entity_to_id, "relation_to_id": train.relation_to_id}
    held = {
        name: TriplesFactory.from_path(folder / f"{name}.tsv", **ids).mapped_triples
        for name in ("valid", "test")
    }
    small = partial(torch.nn.init.normal_, std=0.001)
    model = ComplEx(
        triples_factory=train,
        embedding_dim=width,
        loss="crossentropy",
        entity_initializer=small,
        relation_initializer=small,
        regularizer="powersum",
        regularizer_kwargs={"weight": penalty, "p": 3},
        random_seed=0,
    )
    optimizer = torch.optim.Adagrad(model.get_grad_params(), lr=rate)
    loop = LCWATrainingLoop(
        model=model, triples_factory=train, optimizer=optimizer, automatic_memory_optimization=False
    )

    def mrr(name: str) -> float:
        known = [train.mapped_triples, *held.values()]
        found = RankBasedEvaluator().evaluate(
            model, held[name], batch_size=256, additional_filter_triples=known, use_tqdm=False
        )
        return found.get_metric("both.pessimistic.inverse_harmonic_mean_rank")

    best: dict = {"mrr": 0.0, "epochs": 0}
    weights: dict = {}
    began = clocks()

    class Stopping(TrainingCallback):
        def post_epoch(self, epoch: int, epoch_loss: float, **_: object) -> None:
            if epoch % EVERY:
                return
            paused = clocks()
            if (found := mrr("valid")) > best["mrr"] + LEAST_GAIN:
                seconds, processor = paused - began
                best.update(mrr=found, epochs=epoch, seconds=seconds, processor=processor)
                weights.update(copy.deepcopy(model.state_dict()))
            elif epoch - best["epochs"] >= EVERY * PATIENCE:
                raise StopIteration
            began[:] += clocks() - paused

    with suppress(StopIteration):
        loop.train(
            train, MOST_EPOCHS, batch, callbacks=Stopping(), use_tqdm=False, pin_memory=False
        )
    model.load_state_dict(weights)
    return best | {"mrr": mrr(split)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--valid", action="store_true")
    parser.add_argument("--set", nargs="*", default=[])
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    changes = {name: json.loads(value) for name, value in (pair.split("=") for pair in args.set)}
    print(json.dumps(run(args.folder, "valid" if args.valid else "test", **SETTINGS | changes)))


if __name__ == "__main__":
    main()
