"""The page's recent searches, so that Back, a reload or a copied link can show a result again.

A search is kept, and not its answer, which would outlive the removal of a stored document.
"""

import secrets
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from retold.model.errors import UnknownError

MOST_CHARACTERS = 100_000_000
KEPT_SECONDS = 24 * 3600
_CHARACTERS_A_SEARCH = 10_000


class Search(NamedTuple):
    run: Callable[[], Awaitable[bytes]]
    characters: int
    reports: Callable[[], Awaitable[bytes]] | None = None


class RecentSearches:
    """They are only ever in memory, under names that cannot be guessed."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[float, Search]] = {}
        self._characters = 0

    def keep(self, search: Search) -> str:
        self._characters += search.characters + _CHARACTERS_A_SEARCH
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
            self._characters -= search.characters + _CHARACTERS_A_SEARCH
