"""What Cypher, GQL or SQL has and MATCH lacks, each with its way out."""

from semdb.errors import Error

EACH_PROPERTY = "Return each property by name, or join the table in a SELECT around."
_READ_ONLY = "MATCH only reads, so change the tables with SQL."
_AROUND = "Put the MATCH in brackets, as a subquery of SQL."
UNSUPPORTED = {
    "OPTIONAL": "Put each MATCH in brackets, and LEFT JOIN them in SQL.",
    **dict.fromkeys(["CREATE", "INSERT", "MERGE", "SET", "DELETE", "DETACH", "REMOVE"], _READ_ONLY),
    **dict.fromkeys(["WITH", "UNWIND", "CALL", "FOREACH", "LET", "NEXT", "YIELD"], _AROUND),
    **dict.fromkeys(["HAVING", "OVER", "FILTER", "EXCEPT", "INTERSECT", "SELECT"], _AROUND),
    "GROUP": "Beside an aggregate, the other returned columns form the groups.",
    "XOR": "Write it with AND, OR and NOT.",
}
UNSUPPORTED_CALLS = {
    **dict.fromkeys(["any", "all", "none", "single", "reduce"], _AROUND),
    **dict.fromkeys(["shortestpath", "allshortestpaths"], "EVIDENCE(x) gives a shortest path."),
    **dict.fromkeys(["properties", "keys"], EACH_PROPERTY),
    "extract": "Write year(x.date), month(x.date) and so on.",
    # These mean one thing in Cypher and another in SQL.
    "substring": "Write substr(text, start, length), which counts from 1.",
    "log": "Write ln or log10.",
    "range": "Write generate_series(first, last), which includes both.",
}


def unsupported(what: str, way_out: str) -> Error:
    return Error(f"MATCH does not support {what}. {way_out}")
