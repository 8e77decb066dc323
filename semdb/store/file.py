"""The store's HDF5 file: one group per entry, never edited, only replaced whole."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from glob import escape
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4
from zlib import crc32

import numpy as np

from semdb.errors import Error
from semdb.store.codec import decode, encode

if TYPE_CHECKING:
    import h5py

FORMAT = 1
# Written in HDF5's user block, so that a store too damaged to open is still known to be ours.
SIGNATURE = b"semdb store\n"
# What h5py, json and the codec raise on damaged content.
DAMAGE = (OSError, RuntimeError, ValueError, LookupError, TypeError, AttributeError, MemoryError)

log = logging.getLogger("semdb")


class Entry(NamedTuple):
    version: str
    value: Any


def read(path: Path, name: str, version: str, kind: type) -> Entry | None:
    """The entry, unless it is absent, of another version, damaged or no longer a `kind`."""
    with _opened(path) as file:
        if file is None or _digest(name) not in file:
            return None
        try:
            group = file[_digest(name)]
            if group.attrs["version"] != _digest(version):
                return None
            tree = json.loads(_checked(group["document"]).tobytes())["value"]
            return Entry(version, decode(tree, kind, lambda number: _checked(group[str(number)])))
        except DAMAGE as problem:
            log.debug("The stored %r will be rebuilt: %s", name, problem)
            return None


def write(path: Path, entries: Mapping[str, Entry], *, base: Path | None) -> None:
    """Replaces the file at `path` with `entries` and whatever else the store `base` holds."""
    import h5py

    path.parent.mkdir(parents=True, exist_ok=True)
    with _sole_writer(path):
        # Built in memory, since HDF5 does not recover from a failed write to a full disk.
        image = BytesIO()
        with h5py.File(image, "w", userblock_size=512) as new, _opened(base) as old:
            new.attrs["format"] = FORMAT
            for name, entry in entries.items():
                _add(new, name, entry)
            if old is not None:
                _carry_over(old, new)
        image.seek(0)
        image.write(SIGNATURE)
        draft = path.with_name(f"{path.name}.{uuid4().hex}.tmp")
        with draft.open("xb") as stream:
            stream.write(image.getbuffer())
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)


def erase(path: Path) -> None:
    if path.exists() or _drafts(path):
        with _sole_writer(path):
            path.unlink(missing_ok=True)


def check(path: Path) -> None:
    """Raises unless a store may be written at `path`."""
    with _opened(path):
        pass


@contextmanager
def _opened(path: Path | None) -> Iterator[h5py.File | None]:
    """The store, or None if there is nothing of use in it. Raises if it is not ours to replace."""
    if path is None or not path.exists():
        yield None
        return
    if not _is_signed(path):
        raise Error(
            f"{path} is not a semdb store, so it was left alone. "
            "Move it away, or name another file with store=."
        )
    import h5py

    with ExitStack() as stack:
        try:
            file = stack.enter_context(h5py.File(path, "r", locking=False))
            found = int(file.attrs["format"])
        except DAMAGE as problem:
            log.debug("%s is damaged and will be rebuilt: %s", path, problem)
            file, found = None, 0
        if found > FORMAT:
            raise Error(
                f"{path} was written by a newer semdb (format {found}; this one reads {FORMAT}). "
                "Upgrade semdb, or delete the file to have it rebuilt."
            )
        yield file if found == FORMAT else None


def _is_signed(path: Path) -> bool:
    """Whether the file starts with the signature, or with as much of it as is left."""
    try:
        with path.open("rb") as stream:
            return SIGNATURE.startswith(stream.read(len(SIGNATURE)))
    except FileNotFoundError:  # another process has just cleared it
        return True
    except OSError as problem:
        raise Error(
            f"Cannot read the store {path}: {problem.strerror}. Name another file with store=."
        ) from problem


@contextmanager
def _sole_writer(path: Path) -> Iterator[None]:
    """Holds off other writers. Any draft left at the end is a failed one, ours or an old one."""
    from filelock import FileLock

    lock = path.with_name(f"{path.name}.lock")
    with FileLock(lock):
        try:
            check(path)
            yield
        finally:
            for draft in _drafts(path):
                draft.unlink(missing_ok=True)
            with suppress(OSError):  # Windows keeps an open file; filelock removes it there
                lock.unlink()


def _drafts(path: Path) -> list[Path]:
    return list(path.parent.glob(f"{escape(path.name)}.{'[0-9a-f]' * 32}.tmp"))


def _add(file: h5py.File, name: str, entry: Entry) -> None:
    large: list[np.ndarray] = []
    document = json.dumps(
        {"name": name, "value": encode(entry.value, large)}, separators=(",", ":")
    )
    group = file.create_group(_digest(name))
    group.attrs["version"] = _digest(entry.version)
    for key, array in [("document", np.frombuffer(document.encode(), np.uint8)), *enumerate(large)]:
        group.create_dataset(str(key), data=array).attrs["crc32"] = _checksum(array)


def _checked(dataset: h5py.Dataset) -> np.ndarray:
    """HDF5 would not notice a changed byte, which could be a changed answer."""
    array = dataset[()]
    if _checksum(array) != dataset.attrs["crc32"]:
        raise ValueError(f"{dataset.name} is not as it was written")
    return array


def _checksum(array: np.ndarray) -> int:
    return crc32(np.ascontiguousarray(array).data, crc32(f"{array.dtype}{array.shape}".encode()))


def _carry_over(old: h5py.File, new: h5py.File) -> None:
    try:
        for key in old.keys() - new.keys():
            old.copy(key, new)
    except DAMAGE as problem:
        log.debug("Part of the store is damaged and will be rebuilt: %s", problem)


def _digest(text: str) -> str:
    """Any text, as a name that HDF5 accepts."""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
