"""`retold index` and its commands."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from retold.cli.align import PASSAGES
from retold.cli.dedup import DUPLICATES
from retold.cli.flags import (
    GENERAL,
    NO_OUTPUT,
    READING,
    TABLE_ONLY,
    TEXT,
    Commands,
    Flag,
    Panel,
    command,
)
from retold.render.extensions import TABLE_FORMATS

if TYPE_CHECKING:
    from retold.api.index import Index
    from retold.cli.invocation import Invocation

_EXCLUDE = {"exclude": Flag(str, "ID", "A stored document to leave out.", repeatable=True)}
_ADDING = Panel(
    "Index",
    {
        "replace": Flag(bool, "", "Let a document replace another text that has its id."),
        "preset": PASSAGES.flags["preset"],
        "min_words": Flag(int, "N", "At the first add: the queries' shortest passage."),
    },
)
_QUERYING = Panel(
    PASSAGES.title,
    {
        **PASSAGES.without("against", "against_field", "only_pairs", "within").flags,
        "preset": Flag(str, "NAME", "Like the text options, it must be the index's own."),
        **_EXCLUDE,
    },
)
_COMPARING = Panel(
    DUPLICATES.title,
    {
        **{name: DUPLICATES.flags[name] for name in ("threshold", "measure", "no_symbols")},
        **_EXCLUDE,
    },
)


_folder = click.argument("folder", metavar="DIR", required=False)
_folder_and_paths = click.argument("arguments", metavar="DIR PATH...", nargs=-1)


@command(_ADDING, NO_OUTPUT, TEXT, READING)
@_folder_and_paths
def add(arguments: Sequence[str], replace: bool | None, **flags: Any) -> None:
    """Add documents to the index in DIR, or make it.

    The first add fixes the preset and the text options. Either all documents are added, or none.

    Example: retold index add library.retold books
    """
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.render.wording import counted

        call = _invocation(flags)
        folder, paths = _split(arguments, call)
        index = _open(folder, call)
        with progress_bar():
            done = index.add(call.inputs(paths, True) if paths else None, replace=bool(replace))
        others = {"replaced": done.replaced, "already there": done.unchanged}
        counts = "".join(f", {len(ids):,} {word}" for word, ids in others.items() if ids)
        headline = f"{counted(len(done.added), 'document')} added{counts}"
        summarise(done.notes, headline, f"{index.path} holds {len(index):,}.")


@command(_QUERYING, GENERAL, TEXT, READING)
@_folder_and_paths
def query(arguments: Sequence[str], exclude: list[str] | None, **flags: Any) -> None:
    """Find where the passages of documents come from. Side a is the query.

    Example: retold index query library.retold essay.pdf -o report.html
    """
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        call = _invocation(flags, tables=["duplicates"])
        folder, paths = _split(arguments, call, needs="PATH")
        inputs = call.inputs(paths, read_once=True)
        with progress_bar():
            run = _open(folder, call).query(inputs, exclude=exclude or ())._run
            call.write_files(run, call.outputs_of(duplicates=run.flagged))
        call.write_standard_output(run, run.show)
        summarise(run.notes(), run.headline(), call.written() if len(run) else run.advice())


@command(_COMPARING, TABLE_ONLY, TEXT, READING)
@_folder_and_paths
def similar(arguments: Sequence[str], exclude: list[str] | None, **flags: Any) -> None:
    """Find the stored documents that are near-duplicates of these.

    Example: retold index similar library.retold new.jsonl --threshold 0.5
    """
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        call = _invocation(flags, formats=TABLE_FORMATS)
        folder, paths = _split(arguments, call, needs="PATH")
        inputs = call.inputs(paths, read_once=True)
        with progress_bar():
            pairs = _open(folder, call).similar(inputs, exclude=exclude or ())
        call.write_table(pairs._table)
        summarise(pairs.notes, pairs._headline, call.written())


@command(NO_OUTPUT)
@click.argument("arguments", metavar="DIR ID...", nargs=-1)
def remove(arguments: Sequence[str], **flags: Any) -> None:
    """Remove documents, by the ids that list shows."""
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.render.wording import counted

        call = _invocation(flags)
        folder, ids = _split(arguments, call, needs="ID")
        index = _open(folder, call)
        with progress_bar():
            index.remove(ids)
        headline = f"{counted(len(set(ids)), 'document')} removed"
        summarise([], headline, f"{index.path} holds {len(index):,}.")


@command(TABLE_ONLY, name="list")
@_folder
def list_documents(folder: str | None, **flags: Any) -> None:
    """List the stored documents."""
    from retold.cli.console import running

    with running() as summarise:
        call = _invocation(flags, formats=TABLE_FORMATS)
        entries = _open(folder, call).list()
        call.write_table(entries._table)
        summarise([], entries._headline, call.written())


@command(NO_OUTPUT)
@_folder
def check(folder: str | None, **flags: Any) -> None:
    """Read every byte, and fail if any is damaged."""
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.render.wording import counted

        index = _open(folder, _invocation(flags))
        with progress_bar():
            index.check()
        summarise([], f"{counted(len(index), 'document')} checked", f"{index.path} is whole.")


@command(NO_OUTPUT)
@_folder
def rebuild(folder: str | None, **flags: Any) -> None:
    """Index the stored texts afresh. That mends damage which has spared them."""
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.render.wording import counted

        index = _open(folder, _invocation(flags))
        with progress_bar():
            index.rebuild()
        summarise([], f"{counted(len(index), 'document')} indexed afresh", "")


@click.group(cls=Commands, commands=[add, query, similar, remove, list_documents, check, rebuild])
def index() -> None:
    """Keep a corpus in a lasting index, and ask it about new documents.

    DIR is the index's folder. It may be left out if --config gives data_directory.
    """


def _invocation(flags: dict[str, Any], **outputs: Any) -> "Invocation":
    from retold.api.index_options import OPTION_NAMES
    from retold.cli.invocation import Invocation

    return Invocation(flags, OPTION_NAMES, **outputs)


def _open(folder: str | None, call: "Invocation") -> "Index":
    from retold.api.index import Index

    return Index(folder, **call.options)


def _split(
    arguments: Sequence[str], call: "Invocation", needs: str = ""
) -> tuple[str | None, Sequence[str]]:
    """DIR, unless the settings file stands in for it, and the rest."""
    default = call.options.get("data_directory")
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
