"""The commands under `retold index`. Their docstrings are their `--help`."""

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
    """Add documents to an index, creating it if needed.

    DIR is the index's folder. PATH is a file, folder, glob or URL, or - for standard input.

    The first add fixes the preset and the text options for the life of the index. Either all
    documents are added, or none.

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
    """Find the passages that documents share with those in an index.

    DIR is the index's folder. In each row, a is a document from PATH and b a stored one.

    Options default to the values that the index was created with. The preset and the text options
    cannot differ from those.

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
    """Find the near-duplicates of documents in an index.

    DIR is the index's folder. In each row, a is a document from PATH and b a stored one.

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
    """Remove documents from an index.

    DIR is the index's folder. retold index list shows the ids.
    """
    folder, ids = _split(arguments, call, needs="ID")
    index = _open(folder, call)
    with call.progress():
        index.remove(ids)
    headline = f"{counted(len(set(ids)), 'document')} removed"
    call.summarise([], headline, f"{index.path} holds {len(index):,}.")


@command("CONFIG", "THREADS", file="INDEX", writes=TABLE_FORMATS, name="list")
@_folder
def list_documents(call: Invocation, folder: str | None) -> None:
    """List the documents in an index.

    DIR is the index's folder.
    """
    call.report(_open(folder, call).list())


@command("CONFIG", "THREADS", file="INDEX")
@_folder
def check(call: Invocation, folder: str | None) -> None:
    """Check an index for damage.

    DIR is the index's folder. Every byte is read, and the command fails if any is wrong.
    """
    index = _open(folder, call)
    with call.progress():
        index.check()
    call.summarise([], f"{counted(len(index), 'document')} checked", f"{index.path} is whole.")


@command("CONFIG", "THREADS", file="INDEX")
@_folder
def rebuild(call: Invocation, folder: str | None) -> None:
    """Rebuild an index from its stored texts.

    DIR is the index's folder. This repairs damage, if the texts themselves are intact.
    """
    index = _open(folder, call)
    with call.progress():
        index.rebuild()
    call.summarise([], f"{counted(len(index), 'document')} indexed afresh")


@click.group(cls=Commands, commands=[add, query, similar, remove, list_documents, check, rebuild])
def index() -> None:
    """Index a corpus once, and search it for the sources of new documents.

    DIR is the index's folder. It may be left out if --config gives data_directory.
    """


def _open(folder: str | None, call: Invocation) -> retold.Index:
    from retold.api.jobs import INDEX

    return retold.Index(folder, **call.given.arguments_for(INDEX))


def _split(
    arguments: Sequence[str], call: Invocation, needs: str = ""
) -> tuple[str | None, Sequence[str]]:
    """Return DIR and the other arguments. DIR is None if the settings file supplies it.

    `needs` names the argument of which at least one must follow.
    """
    default = call.given.from_file.get("data_directory")
    has_folder = bool(arguments) and (default is None or _starts_with_index(arguments, default))
    folder, rest = (arguments[0], arguments[1:]) if has_folder else (None, arguments)
    if needs and not rest:
        raise click.UsageError(f"Give DIR, and then at least one {needs}.")
    return folder, rest


def _starts_with_index(arguments: Sequence[str], default: Path) -> bool:
    """Whether the first argument is DIR, even though the settings file names a `default` index.

    It is if it is an index or an empty folder. A name that does not exist is a new index only while
    `default` does not exist either; after that it is taken for a mistyped input.
    """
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
