"""Bytes as text. chardet tells the encoding, unless the user has named it."""

import re
from itertools import islice
from pathlib import Path

import chardet

from semdb.errors import Error
from semdb.tables.sources.options import ReadOptions

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# One for each script. Offered a second Latin one, or Big5, chardet misreads Western files.
_CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030"]
_NOT_ASCII = re.compile(r"(?<![A-Za-z])[A-Za-z]{0,12}[^\0-\x7f][^\0-@]{0,12}")


def encoding_of(path: Path, options: ReadOptions) -> str:
    if options.encoding:
        return options.encoding
    found = chardet.detect(
        path.read_bytes(),
        max_bytes=path.stat().st_size + 1,
        include_encodings=_UNICODE + _CODE_PAGES,
        compat_names=False,
    )
    if found["encoding"] is None:
        raise undecodable(path)
    return found["encoding"]


def notes_on(path: Path, encoding: str, options: ReadOptions) -> tuple[str, ...]:
    """A code page is never more than a guess, so the user is shown words to check it by."""
    if options.encoding or encoding in _UNICODE:
        return ()
    found = (word[0] for word in _NOT_ASCII.finditer(read_text(path, encoding)))
    words = ", ".join(map(repr, list(dict.fromkeys(islice(found, 50)))[:3]))
    advice = "If that looks wrong, pass another, such as encoding='cp1250' (--encoding cp1250)."
    return (f"Read as {encoding}, which gives {words}. {advice}",) if words else ()


def undecodable(path: Path) -> Error:
    return Error(
        f"The encoding of {path} cannot be told, or is not the one that was named. If it is text, "
        "name the one it was saved in, such as encoding='utf-8' (--encoding utf-8) or 'cp1252'."
    )


def read_text(path: Path, encoding: str) -> str:
    """The whole file, with its line ends as they are."""
    try:
        return path.read_bytes().decode(encoding)
    except UnicodeError:
        raise undecodable(path) from None
