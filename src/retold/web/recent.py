"""Remembers the page's recent searches, so that Back, a reload or a copied link can repeat one.

The search is kept rather than its answer, which would go on showing a document after its removal.
"""

import secrets
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from retold.model.errors import UnknownError
from retold.submissions.set_aside import SetAside

MOST_CHARACTERS = 100_000_000
KEPT_SECONDS = 24 * 3600
_CHARACTERS_PER_SEARCH = 10_000


class Search(NamedTuple):
    """A search that can be run again. `characters` measures the memory that its texts take."""

    run: Callable[[], Awaitable[bytes]]
    characters: int
    reports: Callable[[SetAside], Awaitable[bytes]] | None = None
    """For the check of a class, runs it to get the zip of reports, without what is set aside."""


class RecentSearches:
    """Keeps searches in memory only, under names that cannot be guessed."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[float, Search]] = {}
        self._characters = 0

    def keep(self, search: Search) -> str:
        self._characters += search.characters + _CHARACTERS_PER_SEARCH
        self._forget_oldest()
        name = secrets.token_urlsafe(16)
        self._kept[name] = time.monotonic() + KEPT_SECONDS, search
        return name

    def find(self, name: str) -> Search:
        self._forget_oldest()
        if name not in self._kept:
            raise UnknownError("The server no longer has that result. Search again.")
        return self._kept[name][1]

    def _forget_oldest(self) -> None:
        while self._kept:
            name, (expiry, search) = next(iter(self._kept.items()))
            if self._characters <= MOST_CHARACTERS and time.monotonic() < expiry:
                return
            del self._kept[name]
            self._characters -= search.characters + _CHARACTERS_PER_SEARCH
