"""The commands under `retold mail`. Their docstrings are their `--help`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import retold
from retold.cli.flags import Commands, command, paths_argument
from retold.model.option import without
from retold.results.wording import counted, printable
from retold.writers.extensions import REPORT_FORMATS, TABLE_FORMATS

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation
    from retold.results.base import Listing

_command = partial(command, "CONFIG", file="MAIL")
_store = click.argument("store")


@_command("MAIL_READ", writes=TABLE_FORMATS)
@paths_argument
def read(call: Invocation, paths: Sequence[str]) -> None:
    """Parse spam complaints, and show what each one reports.

    PATH is a message, an mbox, a Maildir, a folder, or - for standard input.
    """
    with call.progress():
        complaints = retold.mail.read(call.inputs(paths, read_once=True), **call.options)
    call.report(complaints, only=("id", "kind", "source_ip", "subject"))
    _fail_if_named(complaints, paths)


@_command("MAIL_STORE", "MAIL_READ", writes=TABLE_FORMATS, otherwise="Give - to print JSON Lines.")
@_store
@paths_argument
def add(call: Invocation, store: str, paths: Sequence[str]) -> None:
    """Store complaints, and assign each a number and a campaign.

    STORE is a folder or a redis:// URL. PATH is a message, an mbox, a Maildir, a folder, or - for
    standard input.

    A line is printed for each complaint: path => number. Numbers are permanent.

    Example: retold mail add complaints Maildir
    """

    def print_numbers(rows: list[tuple[Any, ...]]) -> None:
        # If the output is piped into `head`, the adding must still finish.
        call.write_lines(
            (f"{printable(row[0])} => {row[1]}\n" for row in rows), ignore_broken_pipe=True
        )

    opened = _open(store, call, making=True)
    added = opened._add(call.inputs(paths, read_once=True), call.reading, print_numbers)
    call.write_named_outputs(added)
    new = [row for row in added if row.is_new]
    joined = sum(row.similarity is not None for row in new)
    headline = f"{counted(len(new), 'complaint')} added, {joined:,} to a known campaign"
    known = f"; {len(added) - len(new):,} already there" * (len(new) < len(added))
    call.summarise(added.notes, headline + known, call.written())
    _fail_if_named(added, paths)


@_command("MAIL_SIMILAR", "MAIL_PREFIX", writes=TABLE_FORMATS)
@_store
@click.argument("numbers", metavar="[NUMBER]...", type=int, nargs=-1)
def similar(call: Invocation, store: str, numbers: Sequence[int]) -> None:
    """List the complaints that resemble the given ones, or all similar pairs.

    STORE is a folder or a redis:// URL. NUMBER is one that retold mail add has printed. Without
    numbers, every similar pair is listed once.
    """
    pairs = _open(store, call).similar(*numbers, **_options(call))
    if call.given["classic"]:
        call.write_named_outputs(pairs)
        call.write_lines(pairs.classic_lines())
        call.summarise(pairs.notes, pairs.headline(), call.written())
    else:
        call.report(pairs)


@_command("MAIL_FIND", "MAIL_PREFIX", writes=TABLE_FORMATS)
@_store
@click.argument("words", metavar="[PHRASE]", nargs=-1)
def find(call: Invocation, store: str, words: Sequence[str]) -> None:
    """Find complaints by phrase, source IP address or sender.

    STORE is a folder or a redis:// URL. A complaint must meet all the conditions that are given.
    """
    found = _open(store, call).find(" ".join(words), **_options(call))
    call.report(found, only=("number", "campaign", "source_ip", "sender", "subject"))


@_command("MAIL_CAMPAIGNS", "MAIL_PREFIX", writes=REPORT_FORMATS)
@_store
def campaigns(call: Invocation, store: str) -> None:
    """List the campaigns of similar complaints, the largest first.

    STORE is a folder or a redis:// URL.

    Example: retold mail campaigns complaints -o report.html
    """
    call.report(_open(store, call).campaigns(**_options(call)), "terminal:show_campaigns")


@_command("MAIL_EXPIRE", "MAIL_PREFIX")
@_store
def expire(call: Invocation, store: str) -> None:
    """Remove old complaints from a store.

    STORE is a folder or a redis:// URL. A complaint's age counts from its top Received field, or
    else from when it was added.
    """
    if (age := call.given["older_than"]) is None:
        raise click.UsageError("Give --older-than, as in --older-than 30d.")
    opened = _open(store, call)
    count = opened.expire(age, dry_run=call.given["dry_run"])
    if call.given["dry_run"]:
        headline = f"{counted(count, 'complaint')} of {len(opened):,} would be removed"
        call.summarise([], headline, "Nothing was changed.")
    else:
        call.summarise([], f"{counted(count, 'complaint')} removed", f"{len(opened):,} left.")


@click.group(cls=Commands, commands=[read, add, similar, find, campaigns, expire])
def mail() -> None:
    """Read spam complaints, and group them into campaigns.

    STORE is a folder, or a URL such as redis://localhost:6379/0.
    """


def _open(store: str, call: Invocation, making: bool = False) -> retold.mail.Store:
    """Open the store. Only when `making` does `threshold` configure it; otherwise it filters."""
    from retold.api import jobs

    table = jobs.MAIL_STORE if making else jobs.MAIL_PREFIX
    values = {name: value for name, value in call.given.values.items() if name in table}
    return retold.mail.open_store(store, **values)


def _options(call: Invocation) -> dict[str, Any]:
    return without(call.options, ["prefix"])


def _fail_if_named(result: Listing[Any], paths: Sequence[str]) -> None:
    """Fail if a file that the user named gave no message. Call this once the rest are done."""
    if not result.skipped:
        return
    named = {str(Path(path)) for path in paths}

    def file_of(place: str) -> str:
        """A message in an mbox is called FILE:NUMBER."""
        return place if place in named else place.rpartition(":")[0]

    failed = named - {file_of(row.id) for row in result}
    for place, reason in result.skipped.items():
        if file_of(place) in failed:
            raise retold.InputError(f"{place}: ", reason, ".")
