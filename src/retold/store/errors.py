"""The kinds of failure that a server answers differently. To users, all are `InputError`s."""

from pathlib import Path

from retold.model.errors import InputError


class UnknownError(InputError):
    """Nothing has that id."""


class UnknownDocumentError(UnknownError):
    """Takes the id."""

    def __str__(self) -> str:
        return f"The index has no document {self.args[0]!r}."


class ConflictError(InputError):
    """An id is taken by another text, or somebody else has changed the same thing."""


class LimitError(InputError):
    """A query would take too much work."""


class DamagedError(InputError):
    """Takes the file, the problem, and perhaps a better remedy than the usual one."""

    def __str__(self) -> str:
        path, problem, remedy, *_ = *self.args, "Restore it, or make it again"
        return f"{path} is damaged: {problem}. {remedy}."


def check_version(path: Path | str, found: int, known: int) -> None:
    if found > known:
        raise InputError(
            f"{path} has format version {found}, and this retold reads up to {known}. "
            "Upgrade retold."
        )
    if found < 1:
        raise DamagedError(path, f"there is no format version {found}")
