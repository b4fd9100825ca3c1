"""The errors that retold raises on purpose. Each names its cause and, if it can, the next step."""

from collections.abc import Iterator
from contextlib import contextmanager

from retold.model.urls import redacted


class RetoldError(Exception):
    """Base class of every error that retold raises on purpose."""

    def __init__(self, *facts: object) -> None:
        # Here, since a message may quote any argument, and any argument may be a URL.
        super().__init__(*(redacted(fact) if isinstance(fact, str) else fact for fact in facts))


class SettingsError(RetoldError, ValueError):
    """An option or a settings file is wrong."""


class InputError(RetoldError):
    """An input is missing, unreadable or past a limit."""


class OutputError(RetoldError):
    """A result could not be written."""


@contextmanager
def missing_extra(extra: str, what: str) -> Iterator[None]:
    """Around the import of a library that a plain install lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise RetoldError(
            f"{what} needs {error.name}. Install it with: pip install 'retold[{extra}]'"
        ) from None
