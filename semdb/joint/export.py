"""The joint space as a word2vec file."""

import os
import re
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from semdb.errors import Error
from semdb.joint.entities import Entities
from semdb.joint.lookup import everything
from semdb.relations.library import Library

# A space ends a key, and a line break its record.
UNWRITABLE = re.compile(r"[\s\x00-\x1f]|^$")


def export(library: Library, target: str | os.PathLike[str], overwrite: bool) -> None:
    if not isinstance(target, str | os.PathLike):
        raise Error(f"Name the file to write, such as 'space.bin', not {target!r:.80}.")
    path = Path(target).expanduser()
    if path.exists() and not overwrite:
        raise Error(f"{path} exists already. Choose another name, or pass overwrite=True.")
    if path.suffix in (".gz", ".bz2", ".xz"):
        raise Error(f"{path} would not be compressed. End its name in .txt, or .bin for binary.")
    draft = path.parent / f".{uuid4().hex}.partial"
    try:
        with ExitStack() as cleanup:
            with draft.open("xb") as stream:
                cleanup.callback(draft.unlink, missing_ok=True)
                _write(stream, everything(library), binary=path.suffix == ".bin")
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
    except OSError as problem:
        raise Error(f"Cannot write {path}: {problem.strerror or problem}.") from problem


def _write(stream: BinaryIO, entities: Entities, binary: bool) -> None:
    count, width = entities.vectors.shape
    stream.write(f"{count} {width}\n".encode())
    line = " ".join(["%.6f"] * width)
    for key, vector in zip(_keys(entities.names.to_pylist()), entities.vectors, strict=True):
        numbers = (
            vector.astype("<f4").tobytes() if binary else (line % (*vector.tolist(),)).encode()
        )
        stream.write(key.encode() + b" " + numbers + b"\n")


def _keys(names: list[str]) -> list[str]:
    """Underscores stand for spaces. A name that then clashes with another ends in #2, #3 ..."""
    keys = [UNWRITABLE.sub("_", name) for name in names]
    taken, uses = set(keys), Counter[str]()
    # A name that needed no change has the first claim.
    for position in sorted(range(len(keys)), key=lambda i: keys[i] != names[i]):
        plain = keys[position]
        uses[plain] += 1
        if uses[plain] > 1:
            while f"{plain}#{uses[plain]}" in taken:
                uses[plain] += 1
            keys[position] = f"{plain}#{uses[plain]}"
            taken.add(keys[position])
    return keys
