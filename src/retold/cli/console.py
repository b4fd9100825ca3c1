"""Writes to standard error: progress, warnings, errors and the closing summary."""

import logging
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from retold.model.errors import RetoldError, SettingsError
from retold.model.problems import Command, Message, Option, worded
from retold.results.wording import printable
from retold.runtime.exiting import exit_at_once
from retold.runtime.progress import watched_by

if TYPE_CHECKING:
    from rich.console import Console

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console(stderr=True)


def in_flags(named: Option | Command) -> str:
    """Return an option or command as it is typed on the command line, for use in a message."""
    if isinstance(named, Command):
        return f"`retold {named.name}`"
    if named.name == "output":
        return "-o"
    if named.value is False:  # no flag turns an option off, but a settings file can
        return f"{named.name} = false"
    flag, is_bare = "--" + named.name.replace("_", "-"), named.value is None or named.value is True
    return flag if is_bare else f"{flag} {shlex.quote(str(named.value))}"


def say(message: str, style: str = "") -> None:
    """Print a message on standard error.

    Messages quote file names and ids, so nothing in them may act as markup or as a control code.
    """
    line = printable(worded(message, in_flags)).strip()
    if sys.stderr.isatty():
        _console().print(
            line, style=style, markup=False, emoji=False, highlight=False, soft_wrap=True
        )
    else:
        print(line, file=sys.stderr)  # Rich is slow to import


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        facts = tuple(worded(fact, in_flags) for fact in record.args or ())
        style = "yellow" if record.levelno >= logging.WARNING else "dim"
        say(record.msg % facts if facts else record.msg, style)


@contextmanager
def running() -> Iterator[Callable[..., None]]:
    """Wrap a command: show its warnings, and turn its errors into one line and an exit status.

    Yields the function that writes the closing summary.
    """
    started = time.perf_counter()

    def summarise(notes: Iterable[str], headline: str, *ending: str) -> None:
        for note in notes:
            say(note, "dim")
        say(Message(headline, f" ({time.perf_counter() - started:.1f} s). ", *ending), "bold")

    log, handler = logging.getLogger("retold"), _LogHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    # This Dask logger prints a traceback for each fault that then reaches us as an error.
    logging.getLogger("distributed.client").disabled = True
    try:
        yield summarise
    except RetoldError as error:
        say(Message("Error: ", error), "red")
        sys.exit(WRONG_USAGE if isinstance(error, SettingsError) else FAILED)
    except MemoryError:
        say("Error: out of memory. If the command takes --memory, give a smaller one.", "red")
        sys.exit(FAILED)
    except KeyboardInterrupt:
        say("Interrupted.")
        # A kernel cannot be interrupted, and a normal exit would wait for its thread.
        exit_at_once(INTERRUPTED)
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        log.removeHandler(handler)


@contextmanager
def progress_bar(stage: str = "Reading") -> Iterator[None]:
    """Show a progress bar while the block runs, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
    with Progress(*columns, TimeElapsedColumn(), console=_console(), transient=True) as bar:
        task = bar.add_task(stage, total=None)

        def show(stage: str, done: int, total: int | None) -> None:
            bar.tasks[task].total = total  # `update` cannot set it back to unknown
            bar.tasks[task].finished_time = None
            bar.update(task, description=printable(stage), completed=done)

        with watched_by(show):
            yield
