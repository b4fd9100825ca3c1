"""The errors that retold raises on purpose. Each names its cause and, if it can, the next step."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from retold.model.problems import Command, Limit, Message, advice, pieces_of
from retold.model.urls import redacted


class RetoldError(Exception):
    """Base class of every error that retold raises on purpose."""

    def __init__(self, *parts: object) -> None:
        # Secrets are removed here, since a message may quote any argument, and any may be a URL.
        super().__init__(*map(_without_secrets, parts))

    def __str__(self) -> Message:
        return Message(*self.args)


class SettingsError(RetoldError, ValueError):
    """An option or a settings file is wrong."""


class InputError(RetoldError):
    """An input is missing, unreadable or past a limit."""


class OutputError(RetoldError):
    """A result could not be written."""


class UnknownError(InputError):
    """Something was asked for by an id that does not exist."""


class UnknownDocumentError(UnknownError):
    """An index has no document with the id that is the first argument.

    A second argument is the stored id that was probably meant.
    """

    def __str__(self) -> Message:
        meant = "".join(f" Did you mean {stored!r}?" for stored in self.args[1:])
        step = advice(" ", Command("index list"), " shows the ids.")
        return Message(f"The index has no document {self.args[0]!r}.{meant}", step)


class ConflictError(InputError):
    """An id is taken by another text, or somebody else has changed the same thing."""


class LimitError(InputError):
    """An input is too large, or would take too much work."""

    @property
    def limit(self) -> Limit | None:
        """The limit that was exceeded, or None if no option can raise it."""
        return next((part for part in pieces_of(self) if isinstance(part, Limit)), None)


class DamagedError(InputError):
    """A stored file is corrupt. The message names the file, the fault and a remedy."""

    def __init__(
        self, path: Path | str, fault: str, remedy: str = "Restore it, or make it again"
    ) -> None:
        super().__init__(path, fault, remedy)
        self.path, self.fault, self.remedy = self.args

    def __str__(self) -> Message:
        return Message(f"{self.path} is damaged: {self.fault}. ", self.remedy, ".")


def refusal(*parts: object) -> InputError:
    """The error for an input that cannot be skipped.

    It is a `LimitError` if the message holds a `Limit`, and otherwise a plain `InputError`.
    """
    error = LimitError(message := Message(*parts))
    return error if error.limit else InputError(message)


def check_version(path: Path | str, found: int, known: int) -> None:
    """Raises unless a file's format version, `found`, is one that this retold can read."""
    if found > known:
        raise InputError(
            f"{path} has format version {found}, and this retold reads up to {known}. "
            "Upgrade retold."
        )
    if found < 1:
        raise DamagedError(path, f"there is no format version {found}")


@contextmanager
def missing_extra(extra: str, what: object) -> Iterator[None]:
    """Wraps the import of an optional library. If it is missing, the error says how to install
    it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise RetoldError(
            what, f" needs {error.name}. Install it with: pip install 'retold[{extra}]'"
        ) from None


def _without_secrets(part: Any) -> Any:
    """A copy of one part of a message, with the credentials removed from any URL in it."""
    if isinstance(part, Message | Exception):
        return Message(*_without_secrets(pieces_of(part)))
    if isinstance(part, msgspec.Struct):
        return type(part)(*_without_secrets(msgspec.structs.astuple(part)))
    if type(part) is tuple:
        return tuple(map(_without_secrets, part))
    return redacted(part) if isinstance(part, str) else part
