"""Keeps a store in Redis, for several workers at once. They take no locks: see `Transaction.add`.

This class is both the backend and its transaction, since each write is one atomic script.
`redis_scripts.py` describes the keys.

Where CONFIG is forbidden, each run that adds first looks for the keys of 1,000 stored complaints,
going round the store. With `disposable`, numbering goes on above the highest numbers known.
"""

import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import redis
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry

from retold.complaints import redis_scripts
from retold.complaints.backend import VERSION, Arrival, Blob, Place, Postings, Reindexing
from retold.complaints.settings import StoreSettings
from retold.model.arrays import UInt64s
from retold.model.errors import InputError, OutputError, SettingsError, check_version
from retold.model.problems import Option, advice

_MESSAGES_PER_AUDIT = 1000
"""How many messages one audit checks for lost keys."""
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 5, 30
_UNUSABLE = (
    "Cannot use the address of Redis. It looks like redis://:password@host:6379/0. "
    "In a password, write / ? # & as %2F %3F %23 %26."
)


class InRedis:
    def __init__(self, url: str, prefix: str, disposable: bool) -> None:
        self.name, self._prefix, self._disposable = _name_of(url), prefix, disposable
        try:
            self._redis: Any = redis.Redis.from_url(
                url,
                socket_connect_timeout=_SECONDS_TO_CONNECT,
                socket_timeout=_SECONDS_TO_ANSWER,
                retry=Retry(NoBackoff(), 0),
            )
            self._redis.connection_pool.make_connection()
            self._highest = _HighestNumbers(self._redis, prefix)
        except (ValueError, TypeError, redis.RedisError):
            raise SettingsError(_UNUSABLE) from None
        self._hides_settings = self._has_seen_loss = False
        self._script, self._store = cache(self._redis.register_script), f"{prefix}store"

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator["InRedis"]:
        try:
            yield self
        except redis.RedisError as error:
            again = " Nothing is half done, so the same command can be run again." * writing
            failure = OutputError if writing else InputError
            raise failure(f"Redis at {self.name}: {str(error).rstrip('.')}.{again}") from None
        finally:
            if writing and self._hides_settings:
                self._highest.save()

    def close(self) -> None:
        self._redis.close()

    def settings(self, proposed: StoreSettings | None = None) -> StoreSettings | None:
        # A Redis that is full refuses any MULTI, even one that only reads.
        pipeline = self._redis.pipeline(bool(proposed))
        if proposed:
            pipeline.hsetnx(self._store, "format", VERSION)
            pipeline.hsetnx(self._store, "settings", msgspec.json.encode(proposed))
        version, stored = pipeline.hmget(self._store, "format", "settings").execute()[-1]
        if version is None:
            return None
        check_version(f"The store at {self.name}", int(version), VERSION)
        return msgspec.json.decode(stored, type=StoreSettings)

    def version(self) -> int:
        return int(self._redis.hget(self._store, "format") or VERSION)

    def set_version(self, version: int, settings: StoreSettings) -> None:
        self._run(redis_scripts.SET_VERSION, version, msgspec.json.encode(settings))

    def reindex(self, reindexings: Sequence[Reindexing]) -> None:
        pipeline = self._redis.pipeline()
        for owner, blobs, stale_keys, keys in reindexings:
            given = VERSION, owner, _packed(stale_keys), _packed(keys), *chain(*blobs.items())
            self._run(redis_scripts.REINDEX, *given, client=pipeline)
        pipeline.execute()

    def check_durable(self) -> None:
        faults = None if self._hides_settings else _unsafe_settings(self._redis)
        if faults and not self._disposable:
            raise OutputError(
                f"Redis at {self.name} could lose complaints, and give out a number twice. "
                f"Its {'; and its '.join(faults)}. If that does not matter, use ",
                Option("disposable", True),
                ".",
            )
        # Redis hides its settings, so all that can be done is to look for signs of a loss.
        if faults is None:
            self._hides_settings = True
            self._highest.load()
            if not self._disposable:
                self._run(redis_scripts.AUDIT, _MESSAGES_PER_AUDIT)
                self._refuse_if(self.has_lost())

    def has_lost(self) -> bool:
        given_out = self._highest.place.number
        return bool(
            self._has_seen_loss
            or self._run(redis_scripts.HAS_LOST)
            or int(self._redis.hget(self._store, "messages") or 0) < given_out
        )

    def look_up(self, digest: bytes) -> tuple[Place | None, int]:
        pipeline = self._redis.pipeline(transaction=False).hget(self._store, "epoch")
        epoch, place = pipeline.hget(f"{self._prefix}digests", digest).execute()
        found = place and Place(*map(int, place.split()))
        if found and not self._redis.exists(f"{self._prefix}m:{found.number}"):
            # The digest names a message that is gone. If the digest is still there, the message has
            # not just expired: Redis has lost it.
            if self._redis.hget(f"{self._prefix}digests", digest) == place:
                self._refuse_if(True)
                self._redis.hdel(f"{self._prefix}digests", digest)
                self.remove({found.number: np.empty(0, np.uint64)})
            found = None
        return found, int(epoch or 0)

    def postings(self, keys: UInt64s, most: int) -> Postings:
        places, packed_counts, owners = self._run(redis_scripts.POSTINGS, _packed(keys), most)
        counts = np.zeros(len(keys), np.int64)
        counts[np.frombuffer(places, "<u4")] = sizes = np.frombuffer(packed_counts, "<u4")
        # A key that is listed has owners, unless their set is lost.
        self._has_seen_loss |= not sizes.all()
        return Postings(counts, np.fromstring(owners, np.int64, sep=" "))

    def blobs(self, kind: Blob | str, numbers: Sequence[int]) -> list[bytes | None]:
        if kind == "template":
            return list(self._redis.hmget(f"{self._prefix}templates", numbers)) if numbers else []
        return self._each(numbers, lambda pipeline, n: pipeline.hget(f"{self._prefix}m:{n}", kind))

    def add(self, arrival: Arrival, epoch: int) -> Place | None:
        blobs = arrival.blobs["facts"], arrival.blobs["text"], arrival.blobs["shingles"]
        keys = _packed(arrival.keys), _packed(arrival.template_keys)
        facts = epoch, arrival.digest, arrival.time, arrival.campaign
        self._refuse_if(self._has_seen_loss)
        guard = int(self._disposable), *self._highest.place
        answer = self._run(redis_scripts.ADD, *guard, *facts, *blobs, *keys)
        self._refuse_if(answer == redis_scripts.LOST)
        if not answer:
            return None
        self._highest.raise_to(place := Place(*answer))
        return place

    def count(self) -> int:
        return int(self._redis.zcard(f"{self._prefix}times"))

    def numbers(self, before: int | None = None) -> list[int]:
        limit = "+inf" if before is None else f"({before}"
        return sorted(map(int, self._redis.zrangebyscore(f"{self._prefix}times", "-inf", limit)))

    def campaigns(self) -> list[int]:
        return sorted(map(int, self._redis.hkeys(f"{self._prefix}templates")))

    def members(self, campaigns: Sequence[int]) -> list[list[int]]:
        sets = self._each(campaigns, lambda pipeline, n: pipeline.smembers(f"{self._prefix}c:{n}"))
        return [sorted(map(int, members)) for members in sets]

    def campaigns_of(self, numbers: Sequence[int]) -> list[int | None]:
        return [int(found) if found else None for found in self.blobs("campaign", numbers)]

    def remove(self, keys_of: dict[int, UInt64s]) -> int:
        return sum(self._run_for_each(redis_scripts.REMOVE, keys_of))

    def remove_if_empty(self, keys_of: dict[int, UInt64s]) -> None:
        self._run_for_each(redis_scripts.REMOVE_IF_EMPTY, keys_of)

    def _refuse_if(self, has_lost: bool) -> None:
        """Raises `OutputError` for a loss, unless the store is disposable."""
        if has_lost and not self._disposable:
            raise OutputError(
                f"Redis at {self.name} has lost part or all of this store, and could give out a "
                "number twice. See that it has appendonly yes and maxmemory-policy noeviction. "
                "Then restore it",
                advice(", or start anew under another ", Option("prefix")),
                advice("; or go on with ", Option("disposable", True)),
                ".",
            )

    def _run(self, script: str, *given: bytes | str | int, client: Pipeline | None = None) -> Any:
        return self._script(script)(args=[self._prefix, *given], client=client)

    def _run_for_each(self, script: str, keys_of: dict[int, UInt64s]) -> list[int]:
        return self._each(
            keys_of, lambda pipeline, n: self._run(script, n, _packed(keys_of[n]), client=pipeline)
        )

    def _each(self, numbers: Iterable[int], ask: Callable[[Pipeline, int], object]) -> list[Any]:
        """Sends one command for each number in a single round trip, and returns the answers."""
        pipeline = self._redis.pipeline(transaction=False)
        for number in numbers:
            ask(pipeline, number)
        return list(pipeline.execute())


class _HighestNumbers:
    """Remembers in a local file the highest numbers that a store has given out.

    A Redis that has lost everything looks new, so only a record outside it can show the loss.
    """

    def __init__(self, client: redis.Redis, prefix: str) -> None:
        address = client.connection_pool.connection_kwargs
        where = [address.get(part) for part in ("host", "path")]
        where += [int(address.get("port", 6379)), int(address.get("db", 0)), prefix]
        self._name = sha256(ascii(where).encode()).hexdigest()[:32]
        self.place = Place(0, 0)

    def raise_to(self, place: Place) -> None:
        self.place = Place(*map(max, self.place, place))

    def load(self) -> None:
        with suppress(OSError, RuntimeError, ValueError):
            number, campaign = map(int, self._path().read_text().split())
            self.raise_to(Place(number, campaign))

    def save(self) -> None:
        """Writes the file if it can. Without a home folder, the numbers are only kept in memory."""
        with suppress(OSError, RuntimeError):
            (path := self._path()).parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{secrets.token_hex(8)}")
            draft.write_text(f"{self.place.number} {self.place.campaign}\n")
            draft.replace(path)

    def _path(self) -> Path:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
        return Path(state, "retold", "redis", self._name)


def _unsafe_settings(client: redis.Redis) -> list[str] | None:
    """Describes each setting that could lose keys, and its remedy. None if Redis hides them."""
    asked = client.pipeline(transaction=False)
    try:
        asked.config_get("appendonly")
        asked.config_get("maxmemory-policy")
        [log], [policy] = (answer.values() for answer in asked.execute())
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


def _name_of(url: str) -> str:
    """Returns the URL without its credentials and query, for messages.

    People leave a password's special characters unquoted. Where that makes it unclear which part is
    the host, the URL is refused, so that no part of a password is shown or looked up as a name.
    """
    address = re.split(r"[?&]\w*(?:password|username)=", url)[0]
    if re.search(r"[/?#].*@", address.partition("://")[2]):
        raise SettingsError(_UNUSABLE)
    return re.split("[?#&]", re.sub(r"(?s)(?<=://).*@", "", address))[0]


def _packed(keys: UInt64s) -> bytes:
    """Concatenates the `KEY_BYTES` most significant bytes of each key, as the scripts expect."""
    return keys.astype(">u8").view(np.uint8).reshape(-1, 8)[:, : redis_scripts.KEY_BYTES].tobytes()
