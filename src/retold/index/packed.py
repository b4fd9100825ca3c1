"""Text and offsets in small zlib blocks, so that a passage is read without its whole document."""

import zlib
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from retold.execution.arrays import Int64s, bounds_of
from retold.execution.workers import Workers
from retold.index.arrays import trusted
from retold.index.files import SectionFile
from retold.storage.errors import DamagedError

# Both are part of the format.
_BLOCK_CHARACTERS = 4096
_BLOCK_TOKENS = 512
_LEVEL = 1
_BLOCKS_A_TASK = 256
_REMEMBERED_BLOCKS = 256


def pack_text(name: str, text: str, workers: Workers) -> dict[str, Any]:
    def block(start: int) -> bytes:
        return text[start : start + _BLOCK_CHARACTERS].encode()

    return _packed(name, block, range(0, len(text), _BLOCK_CHARACTERS), workers)


def pack_offsets(name: str, starts: Int64s, ends: Int64s, workers: Workers) -> dict[str, Any]:
    """A block is its first offset (8 bytes), a width (1), and the steps to each start and end."""
    steps = np.empty((len(starts), 2), np.uint32)
    np.subtract(starts[1:], ends[:-1], out=steps[1:, 0], casting="unsafe")
    np.subtract(ends, starts, out=steps[:, 1], casting="unsafe")
    steps[::_BLOCK_TOKENS, 0] = 0

    def block(first: int) -> bytes:
        own = steps[first : first + _BLOCK_TOKENS]
        width = np.min_scalar_type(own.max()).itemsize
        opening = int(starts[first]).to_bytes(8, "little") + bytes([width])
        return opening + own.astype(f"<u{width}").tobytes()

    return _packed(name, block, range(0, len(starts), _BLOCK_TOKENS), workers)


def _packed(
    name: str, block: Callable[[int], bytes], starts: range, workers: Workers
) -> dict[str, Any]:
    def compress(task: range) -> list[bytes]:
        return [zlib.compress(block(start), _LEVEL) for start in task]

    tasks = [starts[n : n + _BLOCKS_A_TASK] for n in range(0, len(starts), _BLOCKS_A_TASK)]
    blocks = [data for part in workers.map(compress, tasks) for data in part]
    data = np.frombuffer(b"".join(blocks), np.uint8)
    return {name: data, f"{name}.blocks": bounds_of(list(map(len, blocks)))}


def _reader(file: SectionFile, name: str) -> Callable[[int], bytes]:
    return partial(_unpacked, file, name, trusted(file, f"{name}.blocks"))


def _unpacked(file: SectionFile, name: str, bounds: Int64s, block: int) -> bytes:
    file.check_size()
    try:
        return zlib.decompress(file.view(name)[bounds[block] : bounds[block + 1]])
    except zlib.error:
        raise DamagedError(file.path, f"its section {name!r} cannot be unpacked") from None


class PackedText:
    def __init__(self, file: SectionFile, name: str) -> None:
        read = _reader(file, name)
        self._block = lru_cache(_REMEMBERED_BLOCKS)(lambda block: read(block).decode())

    def between(self, start: int, stop: int) -> str:
        origins = range(start - start % _BLOCK_CHARACTERS, stop, _BLOCK_CHARACTERS)
        return "".join(
            self._block(origin // _BLOCK_CHARACTERS)[max(start - origin, 0) : stop - origin]
            for origin in (origins if start < stop else ())
        )


class PackedOffsets:
    def __init__(self, file: SectionFile, name: str) -> None:
        self._read = _reader(file, name)

    def of(self, tokens: Int64s) -> Int64s:
        """For each token, its start and its end. Tokens in ascending order are quickest."""
        blocks = tokens // _BLOCK_TOKENS
        is_new = np.diff(blocks, prepend=-1) != 0
        edges = np.zeros((np.count_nonzero(is_new), 2 * _BLOCK_TOKENS), np.int64)
        for block, own in zip(blocks[is_new].tolist(), edges, strict=True):
            data = self._read(block)
            steps = np.frombuffer(data, f"<u{data[8]}", offset=9)
            own[: len(steps)] = steps
            own[0] = int.from_bytes(data[:8], "little")
        rows: Int64s = (is_new.cumsum() - 1) * _BLOCK_TOKENS + tokens % _BLOCK_TOKENS
        return edges.cumsum(axis=1).reshape(-1, 2).take(rows, axis=0)
