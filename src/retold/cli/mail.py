"""`retold mail` and its commands."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from retold.cli.flags import Commands, command, paths_argument
from retold.model.errors import InputError
from retold.model.option import without
from retold.writers.extensions import REPORT_FORMATS, TABLE_FORMATS

if TYPE_CHECKING:
    from retold.api.mail import Store
    from retold.cli.invocation import Invocation

_store = click.argument("store")


@command("CONFIG", "MAIL_READ", writes=TABLE_FORMATS, file="MAIL")
@paths_argument
def read(call: Invocation, paths: Sequence[str]) -> None:
    """Show what complaints report.

    PATH is a message, an mbox, a Maildir, a folder, or - for standard input.
    """
    from retold.api import mail as job

    with call.progress():
        complaints = job.read(call.inputs(paths, read_once=True), **call.options)
    call.report(complaints, only=("id", "kind", "source_ip", "subject"))
    _fail_if_named(complaints.skipped, paths)


@command(
    "CONFIG",
    "MAIL_STORE",
    "MAIL_READ",
    writes=TABLE_FORMATS,
    otherwise="- gives JSON Lines.",
    file="MAIL",
)
@_store
@paths_argument
def add(call: Invocation, store: str, paths: Sequence[str]) -> None:
    """Give complaints their lasting numbers and campaigns. Prints: path => number

    Example: retold mail add complaints Maildir
    """
    from retold.readers.document import ReadSettings
    from retold.readers.intake import Intake
    from retold.render.notebook import PLAIN
    from retold.results.base import Listing
    from retold.results.mail import Added
    from retold.results.wording import counted, printable

    intake, rows = Intake(), list[tuple[Any, ...]]()
    opened = _open(store, call, making=True)
    for batch in opened._adding(
        call.inputs(paths, read_once=True), call.given.settings(ReadSettings), intake
    ):
        rows += batch
        # A reader that has seen enough must not stop the adding.
        call.write_lines((f"{printable(row[0])} => {row[1]}\n" for row in batch), going_on=True)
    added = Listing(Added, rows, "message", intake=intake, views=PLAIN)
    call.write_named_outputs(added)
    new = [row for row in added if row.is_new]
    joined = sum(row.similarity is not None for row in new)
    headline = f"{counted(len(new), 'complaint')} added, {joined:,} to a known campaign"
    known = f"; {len(rows) - len(new):,} already there" * (len(new) < len(rows))
    call.summarise(added.notes, headline + known, call.written())
    _fail_if_named(added.skipped, paths)


@command("CONFIG", "MAIL_SIMILAR", "MAIL_PLACE", writes=TABLE_FORMATS, file="MAIL")
@_store
@click.argument("numbers", metavar="[NUMBER]...", type=int, nargs=-1)
def similar(call: Invocation, store: str, numbers: Sequence[int]) -> None:
    """List what these complaints are like; or, without numbers, every similar pair once."""
    opened, classic = _open(store, call), call.given["classic"]
    pairs = opened.similar(*numbers, **_own(call))
    if classic:
        call.write_named_outputs(pairs)
        call.write_lines(pairs.classic_lines())
        call.summarise(pairs.notes, pairs.headline(), call.written())
    else:
        call.report(pairs)


@command("CONFIG", "MAIL_FIND", "MAIL_PLACE", writes=TABLE_FORMATS, file="MAIL")
@_store
@click.argument("words", metavar="[PHRASE]", nargs=-1)
def find(call: Invocation, store: str, words: Sequence[str]) -> None:
    """List the complaints that hold a phrase, or come from an address or a sender."""
    found = _open(store, call).find(" ".join(words), **_own(call))
    call.report(found, only=("number", "campaign", "source_ip", "sender", "subject"))


@command("CONFIG", "MAIL_CAMPAIGNS", "MAIL_PLACE", writes=REPORT_FORMATS, file="MAIL")
@_store
def campaigns(call: Invocation, store: str) -> None:
    """List the campaigns, the largest first.

    Example: retold mail campaigns complaints -o report.html
    """
    call.report(_open(store, call).campaigns(**_own(call)), "mail.terminal:show_campaigns")


@command("CONFIG", "MAIL_EXPIRE", "MAIL_PLACE", file="MAIL")
@_store
def expire(call: Invocation, store: str) -> None:
    """Remove the complaints that arrived too long ago: by the top Received field, else by `add`."""
    from retold.results.wording import counted

    if (age := call.given["older_than"]) is None:
        raise click.UsageError("Give --older-than, as in --older-than 30d.")
    opened = _open(store, call)
    removed = opened.expire(age)
    call.summarise([], f"{counted(removed, 'complaint')} removed", f"{len(opened):,} left.")


@click.group(cls=Commands, commands=[read, add, similar, find, campaigns, expire])
def mail() -> None:
    """Read spam complaints, and group them into campaigns.

    STORE is a folder, or a URL such as redis://localhost:6379/0.
    """


def _open(store: str, call: Invocation, making: bool = False) -> Store:
    """`threshold` is the store's own only for `add`."""
    from retold.api import jobs
    from retold.api.mail import open_store

    table = jobs.MAIL_STORE if making else jobs.MAIL_PLACE
    return open_store(store, **{k: v for k, v in call.given.values.items() if k in table})


def _own(call: Invocation) -> dict[str, Any]:
    return without(call.options, ["prefix"])


def _fail_if_named(skipped: dict[str, str], paths: Sequence[str]) -> None:
    """A file that was named must be readable. The others have been dealt with by now."""
    for name in skipped.keys() & {str(Path(path)) for path in paths}:
        raise InputError(f"{name}: ", skipped[name], ".")
