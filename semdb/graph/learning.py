"""Learning the graph once, and keeping what was learned while it still fits the edges."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error, unknown
from semdb.graph import links
from semdb.graph.boxes import QUERY2BOX, BoxModel, BoxPredictor, learn_boxes
from semdb.graph.graph import Graph
from semdb.graph.links import LinkModel, Predictor
from semdb.graph.network import Network
from semdb.relations.lesson import FEWEST_EXAMPLES, TooLittle
from semdb.relations.library import Library
from semdb.tables.schema import Link

# Part of the stored version: raise it when a change alters what is learned.
RECIPE = 2
MODELS = (*links.MODELS, QUERY2BOX)
# A graph that has only grown, by at most this share, is not learned again.
MOST_GROWTH = 0.05


@dataclass(frozen=True, repr=False)
class Learned:
    model: str | None
    """None where there are no triples or junctions, and so nothing for a scorer to learn."""
    entities: int = 0
    relations: int = 0
    edges: int = 0
    held_out_mrr: float | None = None
    steps: int = 0
    seconds: float = 0.0
    columns: tuple[str, ...] = ()
    """The links with empty cells that were learned as columns, where there was no scorer."""

    def __repr__(self) -> str:
        if self.model is None:
            done = f" Learned {', '.join(self.columns)}." if self.columns else ""
            return f"The edges are all links and categories, which PREDICT's models fill.{done}"
        return (
            f"Learned {self.edges:,} edges of {self.relations:,} types among {self.entities:,} "
            f"entities with {self.model}, in {self.steps:,} steps and {self.seconds:.1f} s.\n"
            f"On held-out edges, the mean reciprocal rank is {self.held_out_mrr:.3f}."
        )


@dataclass
class Choice:
    model: str = MODELS[0]
    seconds: float | None = None


@dataclass
class Trained:
    model: LinkModel | BoxModel
    digest: str
    space: str | None
    """The identity of the space, if learning asked anything of it."""
    keys: pa.Array
    relations: list[str]
    triples: np.ndarray


def learn_graph(library: Library, model: str | None, seconds: float | None) -> Learned:
    name = MODELS[0] if model is None else str(model).lower()
    if name not in MODELS:
        raise unknown("model", str(model), MODELS)
    if seconds is not None and not (isinstance(seconds, Real) and 0 < float(seconds) < math.inf):
        raise Error(f"seconds must be a number above 0, not {seconds!r}, or left out.")
    graph, choice = Graph.of(library), Choice(name, seconds and float(seconds))
    if graph.types and all(type.is_single for type in graph.types):
        return Learned(None, columns=_learn_links(graph))
    network = Network.of(graph)
    trained = _stored(network, choice)
    if trained is None or trained.digest != network.digest:
        trained = _train(network, choice)
    library.store.put("graph choice", str(RECIPE), choice)
    found, edges = trained.model, network.edges
    sizes = edges.entity_count, edges.relation_count, len(edges)
    return Learned(found.model, *sizes, found.held_out_mrr, found.steps, found.seconds)


def chosen(library: Library) -> Choice:
    return library.store.get("graph choice", str(RECIPE), Choice) or Choice()


def predictor(network: Network) -> Predictor | BoxPredictor:
    """Of the model that `learn_graph` last chose. It learns first, if it must."""
    library = network.graph.library
    choice = chosen(library)
    made = _predictors(library)
    if repr(choice) not in made:
        trained, model = _stored(network, choice), None
        if trained:
            model = (
                trained.model if trained.digest == network.digest else _extended(trained, network)
            )
        model = model or _train(network, choice).model
        made[repr(choice)] = (
            BoxPredictor(model, network.edges)
            if isinstance(model, BoxModel)
            else Predictor(model, network.edges)
        )
    return made[repr(choice)]


def _predictors(library: Library) -> dict[str, Predictor | BoxPredictor]:
    return library.connection.remember("predictors", dict)


def _stored(network: Network, choice: Choice) -> Trained | None:
    library = network.graph.library
    trained = library.store.get("graph", f"{RECIPE}:{choice}", Trained)
    is_stale = trained and trained.space and trained.space != library.space.identity
    return None if is_stale else trained


def _train(network: Network, choice: Choice) -> Trained:
    if network.learnable < FEWEST_EXAMPLES:
        raise TooLittle(
            f"Link prediction needs {FEWEST_EXAMPLES} recorded edges in triples or junction "
            f"tables, and there are {network.learnable}. Load some with triples=True."
        )
    library, consulted = network.graph.library, []

    def name_vectors() -> np.ndarray | None:
        consulted.append(True)
        return network.name_vectors()

    model: LinkModel | BoxModel
    if choice.model == QUERY2BOX:
        model = learn_boxes(network.edges, choice.seconds)
    else:
        model = links.learn(
            network.edges, choice.model, seconds=choice.seconds, name_vectors=name_vectors
        )
    space = library.space.identity if consulted else None
    trained = Trained(
        model, network.digest, space, network.keys, network.relations, network.triples
    )
    _predictors(library).clear()
    library.store.put("graph", f"{RECIPE}:{choice}", trained)
    return trained


def _extended(trained: Trained, network: Network) -> LinkModel | None:
    """None if an edge is gone, as the model would bring it back, or if too much is new."""
    old, new = trained.triples, network.triples
    small = len(network.keys) <= len(trained.keys) * (1 + MOST_GROWTH) + FEWEST_EXAMPLES
    small &= new.shape[1] <= old.shape[1] * (1 + MOST_GROWTH)
    if isinstance(trained.model, BoxModel) or trained.relations != network.relations or not small:
        return None
    moved = pc.index_in(trained.keys, network.keys).fill_null(-1).to_numpy()
    before = np.stack([moved[old[0]], old[1], moved[old[2]]])
    if np.unique(np.hstack([before, new]), axis=1).shape != new.shape:
        return None
    return links.extended(trained.model, network.edges, moved, network.name_vectors)


def _learn_links(graph: Graph) -> tuple[str, ...]:
    learned = []
    for type in graph.types:
        if isinstance(type.ends[0], Link) and (column := type.guessed_column):
            try:
                graph.library.relation(type.sources[0], column)
                learned.append(type.name)
            except TooLittle:
                continue  # MATCH says so when it meets the link
    return tuple(learned)
