"""Lets a front end watch the stages of a job, without the jobs knowing who is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]
"""Called with the stage's name, the steps done, and the steps in all if that is known."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Sends the progress of all jobs inside the block to `watcher`."""
    previous = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(previous)


def current_watcher() -> Watcher:
    """The active watcher, or one that does nothing. Other threads need it passed to them."""
    return _watcher.get() or (lambda stage, done, total: None)


def report_progress(stage: str, done: int = 0, total: int | None = None) -> None:
    if watcher := _watcher.get():
        watcher(stage, done, total)
