"""Parses the arguments of `retold.mail`: messages, ages and IP addresses."""

import ipaddress
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from email.message import Message
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from retold.model.errors import InputError, SettingsError, refusal
from retold.readers.document import Reading, ReadSettings, Skipped, UnreadableError
from retold.readers.files import Entry, Files
from retold.readers.mail.addresses import canonical_ip
from retold.readers.mail.parallel import read_mailboxes
from retold.readers.mail.reports import document_of
from retold.readers.paths import InputFile
from retold.readers.rows import well_formed

Source: TypeAlias = bytes | str | Message
Messages: TypeAlias = (
    Source | os.PathLike[str] | Files | Mapping[str, Source] | Iterable[Source | os.PathLike[str]]
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def readings_of(
    messages: Messages, settings: ReadSettings, finish: Callable[[Reading], Any]
) -> Iterator[Any]:
    """Read the messages in order, and yield what `finish` makes of each.

    A malformed message is passed on as `Skipped`, unless `strict` makes it an error.
    """
    items: Any = [messages] if isinstance(messages, Source | os.PathLike | Files) else messages
    named = items.items() if isinstance(items, Mapping) else enumerate(items)
    settings = msgspec.structs.replace(settings, format="mail")
    for are_files, run in groupby(named, lambda item: isinstance(item[1], os.PathLike | Files)):
        if are_files:
            entries = [entry for _, item in run for entry in _entries(item, settings)]
            yield from read_mailboxes(entries, settings, finish)
        else:
            yield from (finish(_reading(item, well_formed(str(n)), settings)) for n, item in run)


def seconds_in(age: str | timedelta) -> float:
    if isinstance(age, timedelta) and age >= timedelta(0):
        return age.total_seconds()
    if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])|0", str(age).strip()):
        return float(found[1] or 0) * _SECONDS[found[2] or "s"]
    raise SettingsError(f"Cannot use the age {age!r}. Give it as 30d; s, m, h and w work too.")


def network_of(text: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    with suppress(ValueError):
        return ipaddress.ip_network(
            text.strip() if "/" in text else canonical_ip(text.strip()), False
        )
    raise SettingsError(f"{text!r} is no IP address, nor a network such as 192.0.2.0/24.")


def _entries(item: os.PathLike[str] | Files, settings: ReadSettings) -> list[Entry]:
    """List the files, marking none as named directly, so that an unreadable one is only skipped."""
    entries = (item if isinstance(item, Files) else Files((Path(item),), settings)).entries()
    return [e._replace(named_directly=False) if isinstance(e, InputFile) else e for e in entries]


def _reading(item: object, name: str, settings: ReadSettings) -> Reading:
    if not isinstance(item, Source):
        raise InputError(f"{name}: a message is bytes, a str or a Path, not {type(item).__name__}.")
    data = well_formed(item).encode() if isinstance(item, str) else bytes(item)
    try:
        if len(data) > settings.max_document_bytes:
            raise UnreadableError(settings.too_large)
        return document_of(data, name)
    except UnreadableError as error:
        if isinstance(item, str) and item and "\n" not in item:
            raise InputError(
                f"A str is always text. For a file, pass Path({item[:200]!r})."
            ) from None
        if settings.strict:
            raise refusal(f"{name}: ", error, ".") from None
        return Skipped(name, str(error))
