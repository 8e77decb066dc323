"""What the order of a question's clauses rules out, and what it favours."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import dropwhile

from semdb.english.composing.draft import Draft, Misfit, Placed
from semdb.english.meaning import Compare, Field, Not, Rows, field_of
from semdb.english.parsing.clauses import Marker, Noun, Show, ShowImplied, Test, home_of

_LISTING = frozenset(("and", "stop", "their", "ask", "of", "or", "but"))


def check(draft: Draft) -> None:
    shown = [part for part in draft.parts if isinstance(part.clause, Show | ShowImplied)]
    for part in draft.parts:
        if part.marks("limit") and not _counts_rows(draft, part):
            raise Misfit
        if part.marks("each") and any(
            p.term and p.joint.name != "stop" for p in draft.after(part)[:1]
        ):
            raise Misfit
        # A word that is only guessed at must not vanish in a test that every row passes.
        match part.clause:
            case Test(Not(Compare(Field() as field, "null"))):
                is_denied = any(other.marks("not") for other in draft.before(part)[:1])
                is_idle = not (
                    is_denied or draft.catalog.link_of(field) or draft.catalog.has_gaps(field)
                )
                if is_idle or part.doubt in ("guessed", "loose"):
                    raise Misfit
        # In "which orders had a fee", the orders are asked for, and the fee is not.
        if (
            isinstance(part.clause, Show)
            and isinstance(part.term, Field | Rows)
            and part is shown[0]
        ):
            nouns = [p for p in draft.before(part) if isinstance(p.clause, Noun)]
            joints = {kind for p in (part, *draft.before(part)[:-1]) for kind in p.joint.kinds}
            is_opening = nouns and not nouns[-1].joint.kinds & {"for", "in", "of"}
            if is_opening and not joints & _LISTING and joints - {"none"}:
                raise Misfit


def _counts_rows(draft: Draft, part: Placed) -> bool:
    """As the number does in "the five oldest", and not in "department 140"."""
    before, after = draft.before(part)[:1], draft.after(part)[:1]
    follows_noun = before and before[0].noun and part.joint.name == "none"
    return bool(after) and after[0].joint.name == "none" and not follows_noun


def features(draft: Draft) -> Iterator[str]:
    """How each field and test stands to the rows that it is said of: "the name of the shop"."""
    catalog = draft.catalog
    for part in draft.parts:
        is_shown, home = isinstance(part.clause, Show), home_of(part.clause)
        if not home or isinstance(part.term, Rows):
            continue
        kind = "shown" if is_shown else type(part.clause).__name__
        later = dropwhile(lambda p: isinstance(p.clause, Show | Test | Marker), draft.after(part))
        owner = next(later, None) if is_shown else None
        side = "after"
        if not (owner and isinstance(owner.term, Rows)):
            owner, side = (
                next((p for p in draft.before(part) if isinstance(p.term, Rows)), None),
                "before",
            )
        if owner and owner.term:
            relation = catalog.joins.relation(owner.term.home, home)
            yield f"{kind} {type(part.term).__name__} of the {relation} table to the rows {side}"
            field = field_of(part.term)
            if is_shown and side == "after" and relation != "same":
                yield f"shown of another table than the rows after ({owner.joint.name})"
            if field and is_shown and set(catalog.profile(field).words) & {"name", "id"}:
                yield f"name or id of the same table as the rows {side}: {relation == 'same'}"
            if (
                field in catalog.labels(home)
                and isinstance(part.clause, Test)
                and relation == "same"
            ):
                yield f"own label tested after ({part.joint.name})"
