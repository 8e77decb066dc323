"""The encoding of a text file."""

from pathlib import Path

import chardet

from semdb.errors import Error
from semdb.tables.sources.options import ReadOptions

# Given every code page to choose from, detection takes a short Western file for Hebrew or Czech.
_CANDIDATES = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SAMPLE_BYTES = 16 << 20


def encoding_of(path: Path, options: ReadOptions) -> str:
    if options.encoding:
        return options.encoding
    with path.open("rb") as file:
        sample = file.read(min(path.stat().st_size, _SAMPLE_BYTES))
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_CANDIDATES)
    return "utf-8" if found["encoding"] in ("ascii", None) else str(found["encoding"])


def undecodable(path: Path) -> Error:
    return Error(
        f"{path} is not text in the encoding that was expected. Name the one it was saved in, "
        "such as encoding='cp1252' (--encoding cp1252)."
    )


def read_text(path: Path, encoding: str) -> str:
    """The whole file, with its line ends as they are."""
    try:
        return path.read_bytes().decode(encoding)
    except UnicodeError:
        raise undecodable(path) from None
