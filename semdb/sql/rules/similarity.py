"""Rule: SIMILARITY becomes a look-up among the texts that the query can meet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from semdb.errors import Error
from semdb.space import Space
from semdb.sql.nodes import calls_to, write
from semdb.sql.parsing import parse
from semdb.sql.probes import Probes
from semdb.sql.sources import sources, visible_from

if TYPE_CHECKING:
    import pyarrow as pa

BATCH = 50_000


def look_up_similarities(tree: exp.Expr, probes: Probes, space: Space) -> None:
    # The same call gets the same look-up, or GROUP BY would not know it again.
    known: dict[tuple[int, str], exp.Expr] = {}
    for call in calls_to(probes.functions.forms & {"similarity"}, tree):
        if len(call.expressions) != 2:
            raise Error(f"{write(call)} is not right. Write SIMILARITY(text, other text).")
        if (key := (id(call.parent_select), write(call))) not in known:
            known[key] = _similarity(call, probes, space)
        call.replace(known[key].copy())


def _similarity(call: exp.Expr, probes: Probes, space: Space) -> exp.Expr:
    import numpy as np
    import pyarrow as pa

    def look_up(argument: exp.Expr, texts: pa.Array, found: pa.Array) -> exp.Expr:
        name = probes.connection.lend(pa.table({"semdb text": texts, "semdb found": found}))
        query = f'(SELECT "semdb found" FROM {name} WHERE "semdb text" = CAST($text AS VARCHAR))'
        return exp.replace_placeholders(parse(query), text=argument)

    arguments = sorted(call.expressions, key=probes.is_constant)
    (first, texts), (second, others) = sides = [(a, _texts(a, probes)) for a in arguments]
    if probes.is_constant(second):
        vectors, scores = space.encode(others), [np.zeros(0)]
        texts = texts[: len(texts) * len(others)]  # NULL is like nothing
        for start in range(0, len(texts), BATCH):
            scores.append(space.encode(texts[start : start + BATCH]) @ vectors[0])
        return look_up(first, texts, pa.array(np.concatenate(scores).clip(-1, 1)))
    looked_up = []
    for argument, values in sides:
        vectors = space.encode(values)
        lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        looked_up.append(look_up(argument, values, lists))
    return exp.cast(exp.Anonymous(this="array_inner_product", expressions=looked_up), "DOUBLE")


def _texts(argument: exp.Expr, probes: Probes) -> pa.Array:
    """The distinct texts that an argument may take."""
    import pyarrow as pa

    text = exp.Cast(this=argument.copy(), to=exp.DataType.build("VARCHAR"))
    if probes.is_constant(argument):
        return pa.array([probes.constant(text)], pa.string()).drop_null()
    every = [source for select in visible_from(argument) for source in sources(select)]
    for source in every:
        if (found := probes.values(source, text)) is not None:
            # A join's condition also meets the rows that the SELECT goes on to drop.
            in_join = isinstance(argument.find_ancestor(exp.Join, exp.Select), exp.Join)
            kept = None if in_join else probes.kept(source, text, set())
            return (found if kept is None else kept)[0].unique().drop_null()
    problem = f"SIMILARITY cannot read {write(argument)}"
    if len(every) == 1:
        problem += f": {probes.complaint}"
    raise Error(
        f"{problem}\nEach of its texts must be a constant, or come from the columns of one table "
        "or subquery. Compute anything else in a subquery first."
    )
