"""DuckDB's many types as a few kinds, and values of one type compared with another."""

from typing import Literal

Kind = Literal["integer", "real", "text", "uuid", "choice", "date", "time", "other"]

_KINDS: dict[str, Kind] = {
    **{
        sign + size: "integer"
        for sign in ("", "U")
        for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
    },
    **dict.fromkeys(("FLOAT", "DOUBLE", "DECIMAL"), "real"),
    **dict.fromkeys(("BOOLEAN", "ENUM"), "choice"),
    **dict.fromkeys(("DATE", "TIMESTAMP", "TIMESTAMPTZ"), "date"),
    "TIME": "time",
    "VARCHAR": "text",
    "UUID": "uuid",
}
NUMERIC = ("integer", "real")
ZONED = "TIMESTAMP WITH TIME ZONE"


def kind_of(type: str) -> Kind:
    if type.endswith("]"):
        return "other"
    return _KINDS.get(type.replace("(", " ").replace("_", " ").split()[0], "other")


def as_text(value: str, type: str) -> str:
    """SQL for a value as text that casts back to it, whatever the time zone.

    A whole 7.0 is '7', as it was before a frame made it a float.
    """
    if type == ZONED:
        return f"(CAST(timezone('UTC', {value}) AS VARCHAR) || '+00')"
    if kind_of(type) != "real":
        return f"CAST({value} AS VARCHAR)"
    whole = f"CASE WHEN {value} = trunc({value}) THEN TRY_CAST({value} AS HUGEINT) END"
    return f"coalesce(CAST({whole} AS VARCHAR), CAST({value} AS VARCHAR))"


def converted(value: str, type: str, wanted: str) -> str:
    """SQL for the same value in another type, or NULL where that type has no such value."""
    if type == wanted:
        return value
    source, target = kind_of(type), kind_of(wanted)
    if target == "text" or wanted.startswith("ENUM"):
        return as_text(value, type)
    if not (source in NUMERIC and target in NUMERIC):
        value = as_text(value, type)
    cast = f"TRY_CAST({value} AS {wanted})"
    if source != "integer" and (target == "integer" or wanted.startswith("DECIMAL")):
        # A cast rounds, and 2.5 must not name row 3.
        return f"CASE WHEN {cast} = TRY_CAST({value} AS DOUBLE) THEN {cast} END"
    return cast
