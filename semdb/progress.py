"""Progress of long work. Silent until an interface installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]


@contextmanager
def _silent(description: str, total: int) -> Iterator[Advance]:
    yield lambda steps: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def task(description: str, total: int) -> AbstractContextManager[Advance]:
    """Work of `total` steps. The context gives a function to call with the steps just done."""
    return display.get()(description, total)
