"""A store in Redis, for several workers at once. They take no locks: see `Transaction.add`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from retold.complaints import redis_scripts
from retold.complaints.backend import Arrival, Blob, Place, Postings, StoreSettings
from retold.errors import InputError, OutputError, SettingsError
from retold.execution.arrays import UInt64s
from retold.storage.errors import check_version

_FORMAT_VERSION = 1
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 5, 30


class InRedis:
    def __init__(self, url: str, prefix: str) -> None:
        # Up to the last @, since people leave a password's special characters unquoted.
        address = re.split(r"[?&]password=", url)[0]
        self.name = re.sub(r"(?s)(?<=://).*@", "", address).partition("?")[0]
        self._prefix = prefix
        if re.search(r"[/?#].*@", address.partition("://")[2]):
            raise SettingsError(f"{self.name}: write / ? # in a password as %2F %3F %23.")
        try:
            self._redis: Any = redis.Redis.from_url(
                url,
                socket_connect_timeout=_SECONDS_TO_CONNECT,
                socket_timeout=_SECONDS_TO_ANSWER,
                retry=Retry(NoBackoff(), 0),
            )
            self._redis.connection_pool.make_connection()
        except (ValueError, TypeError):
            example = "redis://:password@host:6379/0"
            raise SettingsError(
                f"Cannot use the address of Redis. It looks like {example}."
            ) from None
        script = self._redis.register_script
        self._postings, self._add = script(redis_scripts.POSTINGS), script(redis_scripts.ADD)
        self._remove = script(redis_scripts.REMOVE)
        self._remove_if_empty = script(redis_scripts.REMOVE_IF_EMPTY)

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator["InRedis"]:
        try:
            yield self
        except redis.RedisError as error:
            advice = " Nothing is half done, so the same command can be run again." * writing
            failure = OutputError if writing else InputError
            raise failure(f"Redis at {self.name}: {str(error).rstrip('.')}.{advice}") from None

    def close(self) -> None:
        self._redis.close()

    def settings(self, proposed: StoreSettings | None = None) -> StoreSettings | None:
        store, pipeline = f"{self._prefix}store", self._redis.pipeline()
        if proposed:
            pipeline.hsetnx(store, "format", _FORMAT_VERSION)
            pipeline.hsetnx(store, "settings", msgspec.json.encode(proposed))
        version, stored = pipeline.hmget(store, "format", "settings").execute()[-1]
        if version is None:
            return None
        check_version(f"The store at {self.name}", int(version), _FORMAT_VERSION)
        return msgspec.json.decode(stored, type=StoreSettings)

    def look_up(self, digest: bytes) -> tuple[Place | None, int]:
        pipeline = self._redis.pipeline(transaction=False).hget(f"{self._prefix}store", "epoch")
        epoch, place = pipeline.hget(f"{self._prefix}digests", digest).execute()
        return place and Place(*map(int, place.split())), int(epoch or 0)

    def postings(self, keys: UInt64s, most: int) -> Postings:
        places, held, owners = self._postings(args=[self._prefix, _packed(keys), most])
        counts = np.zeros(len(keys), np.int64)
        counts[np.frombuffer(places, "<u4")] = np.frombuffer(held, "<u4")
        return Postings(counts, np.fromstring(owners, np.int64, sep=" "))

    def blobs(self, kind: Blob | str, numbers: Sequence[int]) -> list[bytes | None]:
        if kind == "template":
            return list(self._redis.hmget(f"{self._prefix}templates", numbers)) if numbers else []
        return self._each(numbers, lambda pipeline, n: pipeline.hget(f"{self._prefix}m:{n}", kind))

    def add(self, arrival: Arrival, epoch: int) -> Place | None:
        blobs = arrival.blobs["facts"], arrival.blobs["text"], arrival.blobs["shingles"]
        keys = _packed(arrival.keys), _packed(arrival.template_keys)
        facts = epoch, arrival.digest, arrival.time, arrival.campaign
        place = self._add(args=[self._prefix, *facts, *blobs, *keys])
        return Place(*place) if place else None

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
        return sum(self._removing(self._remove, keys_of))

    def remove_if_empty(self, keys_of: dict[int, UInt64s]) -> None:
        self._removing(self._remove_if_empty, keys_of)

    def _removing(self, script: Any, keys_of: dict[int, UInt64s]) -> list[Any]:
        def ask(pipeline: Any, number: int) -> None:
            script(args=[self._prefix, number, _packed(keys_of[number])], client=pipeline)

        return self._each(keys_of, ask)

    def _each(self, numbers: Iterable[int], ask: Callable[[Any, int], object]) -> list[Any]:
        pipeline = self._redis.pipeline(transaction=False)
        for number in numbers:
            ask(pipeline, number)
        return list(pipeline.execute())


def _packed(keys: UInt64s) -> bytes:
    return keys.astype(">u8").view(np.uint8).reshape(-1, 8)[:, : redis_scripts.KEY_BYTES].tobytes()
