"""`retold index` and its commands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

import retold
from retold.cli.flags import Commands, command
from retold.results.wording import counted
from retold.writers.extensions import REPORT_FORMATS, TABLE_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation

_folder = click.argument("folder", metavar="DIR", required=False)
_folder_and_paths = click.argument("arguments", metavar="DIR PATH...", nargs=-1)


@command("CONFIG", "INDEX_ADD", file="INDEX")
@_folder_and_paths
def add(call: Invocation, arguments: Sequence[str]) -> None:
    """Add documents to the index in DIR, or make it.

    The first add fixes the preset and the text options. Either all documents are added, or none.

    Example: retold index add library.retold books
    """
    folder, paths = _split(arguments, call)
    index = _open(folder, call)
    with call.progress():
        done = index.add(call.inputs(paths, True) if paths else None, **call.options)
    others = {"replaced": done.replaced, "already there": done.unchanged}
    counts = "".join(f", {len(ids):,} {word}" for word, ids in others.items() if ids)
    headline = f"{counted(len(done.added), 'document')} added{counts}"
    call.summarise(done.notes, headline, f"{index.path} holds {len(index):,}.")


@command("CONFIG", "INDEX_QUERY", writes=REPORT_FORMATS, file="INDEX")
@_folder_and_paths
def query(call: Invocation, arguments: Sequence[str]) -> None:
    """Find where the passages of documents come from. Side a is the query.

    The defaults are the index's own, and the preset and the text options must be.

    Example: retold index query library.retold essay.pdf -o report.html
    """
    folder, paths = _split(arguments, call, needs="PATH")
    inputs = call.inputs(paths, read_once=True)
    with call.progress():
        result = _open(folder, call).query(inputs, **call.options)
    ending = [] if len(result) else [result.advice()]
    call.report(result, "passages.terminal:show_alignment", ending=ending)


@command("CONFIG", "INDEX_SIMILAR", writes=TABLE_FORMATS, file="INDEX")
@_folder_and_paths
def similar(call: Invocation, arguments: Sequence[str]) -> None:
    """Find the stored documents that are near-duplicates of these.

    Example: retold index similar library.retold new.jsonl --threshold 0.5
    """
    folder, paths = _split(arguments, call, needs="PATH")
    inputs = call.inputs(paths, read_once=True)
    with call.progress():
        pairs = _open(folder, call).similar(inputs, **call.options)
    call.report(pairs)


@command("CONFIG", "THREADS", file="INDEX")
@click.argument("arguments", metavar="DIR ID...", nargs=-1)
def remove(call: Invocation, arguments: Sequence[str]) -> None:
    """Remove documents, by the ids that list shows."""
    folder, ids = _split(arguments, call, needs="ID")
    index = _open(folder, call)
    with call.progress():
        index.remove(ids)
    headline = f"{counted(len(set(ids)), 'document')} removed"
    call.summarise([], headline, f"{index.path} holds {len(index):,}.")


@command("CONFIG", "THREADS", file="INDEX", writes=TABLE_FORMATS, name="list")
@_folder
def list_documents(call: Invocation, folder: str | None) -> None:
    """List the stored documents."""
    call.report(_open(folder, call).list())


@command("CONFIG", "THREADS", file="INDEX")
@_folder
def check(call: Invocation, folder: str | None) -> None:
    """Read every byte, and fail if any is damaged."""
    index = _open(folder, call)
    with call.progress():
        index.check()
    call.summarise([], f"{counted(len(index), 'document')} checked", f"{index.path} is whole.")


@command("CONFIG", "THREADS", file="INDEX")
@_folder
def rebuild(call: Invocation, folder: str | None) -> None:
    """Index the stored texts afresh. That mends damage which has spared them."""
    index = _open(folder, call)
    with call.progress():
        index.rebuild()
    call.summarise([], f"{counted(len(index), 'document')} indexed afresh")


@click.group(cls=Commands, commands=[add, query, similar, remove, list_documents, check, rebuild])
def index() -> None:
    """Keep a corpus in a lasting index, and ask it about new documents.

    DIR is the index's folder. It may be left out if --config gives data_directory.
    """


def _open(folder: str | None, call: Invocation) -> retold.Index:
    from retold.api.jobs import INDEX

    return retold.Index(folder, **call.given.passed_on(INDEX))


def _split(
    arguments: Sequence[str], call: Invocation, needs: str = ""
) -> tuple[str | None, Sequence[str]]:
    """DIR, unless the settings file stands in for it, and the rest."""
    default = call.given.filed.get("data_directory")
    has_folder = bool(arguments) and (default is None or _starts_with_index(arguments, default))
    folder, rest = (arguments[0], arguments[1:]) if has_folder else (None, arguments)
    if needs and not rest:
        raise click.UsageError(f"Give DIR, and then at least one {needs}.")
    return folder, rest


def _starts_with_index(arguments: Sequence[str], default: Path) -> bool:
    """Once the settings file's index exists, a name that does not is a mistyped input."""
    from retold.index.catalogue import CATALOGUE

    first = Path(arguments[0])
    with suppress(OSError, ValueError):
        if (first / CATALOGUE).exists() or first.resolve() == default.resolve():
            return True
        if first.exists():
            return not any(first.iterdir())
        is_a_name = not re.search(r"[*?[]|://|^-$", arguments[0])
        return is_a_name and len(arguments) > 1 and not default.exists()
    return False
