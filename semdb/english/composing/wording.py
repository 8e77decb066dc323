"""What the order of a question's clauses favours."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import dropwhile

from semdb.english.composing.draft import Draft, Placed
from semdb.english.meaning import Rows, field_of
from semdb.english.parsing.clauses import Marker, Show, Test


def features(draft: Draft) -> Iterator[str]:
    """How each field and test stands to the rows that it is said of: "the name of the shop"."""
    catalog = draft.catalog
    for part in draft.parts:
        if (
            part is draft.parts[0]
            and isinstance(part.clause, Show)
            and getattr(part.term, "kind", "") == "flag"
        ):
            yield f"a flag is shown first, of rows: {bool(owner_of(draft, part))}"
        if not part.home or isinstance(part.term, Rows) or not (owner := owner_of(draft, part)):
            continue
        is_shown, field = isinstance(part.clause, Show), field_of(part.term)
        kind = f"{'shown' if is_shown else type(part.clause).__name__} {type(part.term).__name__}"
        side = "after" if owner in draft.after(part) else "before"
        relation = catalog.joins.relation(owner.home, part.home)
        yield f"{kind} of the {relation} table to the rows {side}"
        if side == "after" and relation != "same":
            yield f"shown of another table than the rows after ({owner.joint.name})"
        if field and is_shown and {"name", "id"}.intersection(catalog.profile(field).words):
            yield f"name or id of the same table as the rows {side}: {relation == 'same'}"
        if part.tests and relation == "same" and field in catalog.labels(part.home):
            yield f"own label tested after ({part.joint.name})"
        if part.tests and relation != "same" and field and field.kind == "text":
            yield f"text of the {relation} table tested, a label: {catalog.is_naming(field)}"
        if part.tests and field and field.kind == "text" and part.joint.name in ("by", "do"):
            is_person = catalog.are_people(field.home) and catalog.is_naming(field)
            yield f"tested after ({part.joint.name}), a person's name: {is_person}"


def owner_of(draft: Draft, part: Placed) -> Placed | None:
    """The rows that a clause is said of."""
    later = dropwhile(lambda p: isinstance(p.clause, Show | Test | Marker), draft.after(part))
    near = [*later][:1] if isinstance(part.clause, Show) else []
    return next((p for p in (*near, *draft.before(part)) if isinstance(p.term, Rows)), None)
