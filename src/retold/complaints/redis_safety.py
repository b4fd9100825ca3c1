"""Whether a Redis can be trusted with lasting numbers, and how far it had counted."""

import os
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import redis

from retold.complaints.backend import Place


def unsafe_settings(client: Any) -> list[str] | None:
    """What is wrong with each, and its remedy. None if Redis does not tell."""
    asked = client.pipeline(transaction=False)
    try:
        answers = asked.config_get("appendonly").config_get("maxmemory-policy").execute()
        [log], [policy] = (answer.values() for answer in answers)
    except (redis.ResponseError, ValueError):
        return None
    faults = []
    # Snapshots alone go back minutes after a crash.
    if log != "yes":
        faults.append(f"appendonly is {log}, so a crash loses keys: set appendonly yes")
    # The volatile policies evict only keys with a time to live, which a store has not.
    if policy.startswith("allkeys"):
        faults.append(
            f"maxmemory-policy is {policy}, so it evicts keys: set maxmemory-policy noeviction"
        )
    return faults


class Highest:
    """The highest numbers that a store has given out.

    A Redis that has lost everything looks new, so only a record outside it can tell.
    """

    def __init__(self, client: Any, prefix: str) -> None:
        address = client.connection_pool.connection_kwargs
        where = [address.get(part) for part in ("host", "path")]
        where += [int(address.get("port", 6379)), int(address.get("db", 0)), prefix]
        self._name = sha256(ascii(where).encode()).hexdigest()[:32]
        self.place = Place(0, 0)

    def note(self, place: Place) -> None:
        self.place = Place(*map(max, self.place, place))

    def recall(self) -> None:
        with suppress(OSError, RuntimeError, ValueError):
            number, campaign = map(int, self._path().read_text().split())
            self.note(Place(number, campaign))

    def record(self) -> None:
        """An account without a home folder can still add, and remembers while it runs."""
        with suppress(OSError, RuntimeError):
            (path := self._path()).parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{secrets.token_hex(8)}")
            draft.write_text(f"{self.place.number} {self.place.campaign}\n")
            draft.replace(path)

    def _path(self) -> Path:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
        return Path(state, "retold", "redis", self._name)
