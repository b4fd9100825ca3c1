"""`retold mail` and its commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from retold.cli.dedup import DUPLICATES
from retold.cli.flags import (
    GENERAL,
    READING,
    TABLE_ONLY,
    Commands,
    Flag,
    Panel,
    command,
    paths_argument,
)
from retold.model.errors import InputError
from retold.render.extensions import REPORT_FORMATS, TABLE_FORMATS

if TYPE_CHECKING:
    from retold.api.mail import Store
    from retold.cli.invocation import Invocation

_OF_STORE = ("prefix", "threshold", "ngram", "disposable")
_PREFIX = {"prefix": Flag(str, "TEXT", "What the keys in Redis start with. Default: retold:")}
_READING = Panel(
    READING.title,
    {name: READING.flags[name] for name in ("strict", "max_document_mb")},
)
_TABLE, _REPORT = TABLE_ONLY.without("threads"), GENERAL.without("threads")
_ROWS = TABLE_ONLY.flags["output"]._replace(help="Also write rows: a table, or - for JSON Lines.")
_LINES_OR_TABLE = Panel(TABLE_ONLY.title, {**TABLE_ONLY.flags, "output": _ROWS})
_ADDING = {
    "threshold": Flag(
        float, "X", "For a new store: the score that joins a campaign. Default: 0.6."
    ),
    "ngram": Flag(int, "N", "For a new store: the words in a shingle. Default: 6."),
    "disposable": Flag(bool, "", "Add to a Redis that may lose complaints, or has lost some."),
}
_COMPARING = {
    "threshold": Flag(float, "X", "The least Dice coefficient. Default: the store's, 0.6."),
    "classic": Flag(bool, "", "Print ComplaintGroup's lines: 12807 / 2445 == 60.9756"),
    "max_pairs": DUPLICATES.flags["max_pairs"],
}
_FINDING = {
    "source_ip": Flag(str, "IP", "An address, or a network such as 192.0.2.0/24."),
    "sender": Flag(str, "ADDRESS", "An address or a domain."),
}
_SIZE = {"min_size": Flag(int, "N", "Leave out smaller campaigns. Default: 1.")}
_AGE = {"older_than": Flag(str, "AGE", "Such as 30d. The units are s, m, h, d and w.")}
_store = click.argument("store")


@command(TABLE_ONLY, _READING)
@paths_argument
def read(paths: Sequence[str], **flags: Any) -> None:
    """Show what complaints report.

    PATH is a message, an mbox, a Maildir, a folder, or - for standard input.
    """
    from retold.cli.console import progress_bar, running

    with running() as summarise:
        from retold.api import mail as job

        call = _invocation(flags)
        with progress_bar():
            complaints = job.read(call.inputs(paths, read_once=True), **call.options)
        call.write_table(complaints._table, ("id", "kind", "source_ip", "subject"))
        summarise(complaints.notes, complaints._headline, call.written())
        _fail_if_named(complaints.skipped, paths)


@command(Panel("Store", _ADDING | _PREFIX), _LINES_OR_TABLE, _READING)
@_store
@paths_argument
def add(store: str, paths: Sequence[str], **flags: Any) -> None:
    """Give complaints their lasting numbers and campaigns. Prints: path => number

    Example: retold mail add complaints Maildir
    """
    from retold.cli.console import running

    with running() as summarise:
        from retold.api.mail_results import Added
        from retold.api.results import Listing
        from retold.readers.intake import Intake
        from retold.render.notes import reading_notes
        from retold.render.wording import counted, printable

        call, intake, rows = _invocation(flags), Intake(), list[tuple[Any, ...]]()
        opened = _open(store, call, *_OF_STORE)
        for batch in opened._adding(call.inputs(paths, read_once=True), call.options, intake):
            rows += batch
            # A reader that has seen enough must not stop the adding.
            call.write_lines((f"{printable(row[0])} => {row[1]}\n" for row in batch), going_on=True)
        added = Listing[Added](Added, rows, "message", intake, reading_notes(intake))
        call.write_named_outputs(added._table)
        new = [row for row in added if row.is_new]
        joined = sum(row.similarity is not None for row in new)
        headline = f"{counted(len(new), 'complaint')} added, {joined:,} to a known campaign"
        known = f"; {len(rows) - len(new):,} already there" * (len(new) < len(rows))
        summarise(added.notes, headline + known, call.written())
        _fail_if_named(added.skipped, paths)


@command(Panel("Store", _COMPARING | _PREFIX), _TABLE)
@_store
@click.argument("numbers", metavar="[NUMBER]...", type=int, nargs=-1)
def similar(store: str, numbers: Sequence[int], **flags: Any) -> None:
    """List what these complaints are like; or, without numbers, every similar pair once."""
    from retold.cli.console import running

    with running() as summarise:
        from retold.render.mail.pairs import SimilarTable

        call = _invocation(flags)
        opened, classic = _open(store, call, "prefix"), call.options.pop("classic", False)
        pairs = opened.similar(*numbers, **call.options)
        if classic:
            call.write_named_outputs(pairs._table)
            call.write_lines(cast("SimilarTable", pairs._table).classic_lines())
        else:
            call.write_table(pairs._table)
        summarise(pairs.notes, pairs._headline, call.written())


@command(Panel("Store", _FINDING | _PREFIX), _TABLE)
@_store
@click.argument("words", metavar="[PHRASE]", nargs=-1)
def find(store: str, words: Sequence[str], **flags: Any) -> None:
    """List the complaints that hold a phrase, or come from an address or a sender."""
    from retold.cli.console import running

    with running() as summarise:
        call = _invocation(flags)
        found = _open(store, call, "prefix").find(" ".join(words), **call.options)
        call.write_table(found._table, ("number", "campaign", "source_ip", "sender", "subject"))
        summarise(found.notes, found._headline, call.written())


@command(Panel("Store", _SIZE | _PREFIX), _REPORT)
@_store
def campaigns(store: str, **flags: Any) -> None:
    """List the campaigns, the largest first.

    Example: retold mail campaigns complaints -o report.html
    """
    from retold.cli.console import running

    with running() as summarise:
        from retold.render.mail.campaigns import CampaignTable

        call = _invocation(flags, REPORT_FORMATS)
        found = _open(store, call, "prefix").campaigns(**call.options)
        table = cast("CampaignTable", found._table)
        call.write_files(table)
        call.write_standard_output(table, table.show)
        summarise(found.notes, table.headline(), call.written())


@command(Panel("Store", _AGE | _PREFIX), _TABLE.without("output"))
@_store
def expire(store: str, **flags: Any) -> None:
    """Remove the complaints that arrived too long ago: by the top Received field, else by `add`."""
    from retold.cli.console import running

    with running() as summarise:
        from retold.render.wording import counted

        call = _invocation(flags)
        if "older_than" not in call.options:
            raise click.UsageError("Give --older-than, as in --older-than 30d.")
        opened = _open(store, call, "prefix")
        removed = opened.expire(**call.options)
        summarise([], f"{counted(removed, 'complaint')} removed", f"{len(opened):,} left.")


@click.group(cls=Commands, commands=[read, add, similar, find, campaigns, expire])
def mail() -> None:
    """Read spam complaints, and group them into campaigns.

    STORE is a folder, or a URL such as redis://localhost:6379/0.
    """


def _invocation(flags: dict[str, Any], formats: Sequence[str] = TABLE_FORMATS) -> "Invocation":
    """One settings file serves all the commands, and each takes what it has a flag for."""
    from retold.cli.invocation import Invocation

    own = set(flags)
    known = {"threads", *_READING.flags, *_PREFIX, *_ADDING, *_COMPARING, *_FINDING, *_SIZE, *_AGE}
    call = Invocation(flags, known, formats=formats)
    call.options = {name: value for name, value in call.options.items() if name in own}
    return call


def _open(store: str, call: "Invocation", *names: str) -> "Store":
    from retold.api.mail import open_store

    given = {name: call.options.pop(name) for name in names if name in call.options}
    return open_store(store, **given)


def _fail_if_named(skipped: dict[str, str], paths: Sequence[str]) -> None:
    """A file that was named must be readable. The others have been dealt with by now."""
    for name in skipped.keys() & {str(Path(path)) for path in paths}:
        raise InputError(f"{name}: {skipped[name]}.")
