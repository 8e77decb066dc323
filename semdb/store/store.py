"""Named, versioned values, held in memory and backed by a file."""

import logging
from pathlib import Path
from threading import RLock
from typing import TypeVar

from semdb.errors import Error
from semdb.store import file
from semdb.store.file import Entry

T = TypeVar("T")

log = logging.getLogger("semdb")


class Store:
    """A cache of dataclass trees. Without a path, nothing reaches the disk.

    Values are shared rather than copied: after changing one, put it again.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = None if path is None else path.resolve()
        self._entries: dict[str, Entry] = {}
        self._unsaved: set[str] = set()
        self._warned = False
        self._lock = RLock()

    def get(self, name: str, version: str, kind: type[T]) -> T | None:
        """What was last put under `name`, if it was put with this `version`."""
        with self._lock:
            entry = self._entries.get(name)
            if entry is None and self.path and (entry := file.read(self.path, name, version, kind)):
                self._entries[name] = entry
            return entry.value if entry and entry.version == version else None

    def put(self, name: str, version: str, value: object) -> None:
        with self._lock:
            self._entries[name] = Entry(version, value)
            self._unsaved.add(name)

    def flush(self, unless_only: str | None = None) -> None:
        """Writes what was put since the last flush, keeping what other processes have added."""
        with self._lock:
            if self._unsaved - {unless_only}:
                self._write(base=self.path)

    def move_to(self, path: Path) -> None:
        """Writes everything to `path` and works there from now on. A former file stays as it is."""
        with self._lock:
            former, self.path, self._warned = self.path, path.resolve(), False
            self._write(base=former)

    def clear(self) -> None:
        """Erases every entry, from memory and from the disk."""
        with self._lock:
            self._entries.clear()
            self._unsaved.clear()
            try:
                if self.path:
                    file.erase(self.path)
            except OSError as problem:
                raise Error(
                    f"Cannot erase {self.path}: {problem.strerror}. Delete the file yourself."
                ) from problem

    def _write(self, base: Path | None) -> None:
        if self.path is None:
            return
        try:
            file.write(self.path, {name: self._entries[name] for name in self._unsaved}, base=base)
            self._unsaved.clear()
        except OSError as problem:
            if not self._warned:
                log.warning(
                    "Cannot write %s: %s. What is learned stays in memory, and will be learned "
                    "again next time. To keep it, name another file with store=.",
                    self.path,
                    problem.strerror or problem,
                )
            self._warned = True
