"""Text and offsets in small zlib blocks, so that a passage is read without its whole document.

A section `name` holds the blocks end to end. `name.blocks` has their bounds in bytes, and
`name.items` in characters or tokens. Blocks may be short, so that documents can be cut out by
packing only their first and last blocks again.
"""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from retold.index.arrays import trusted
from retold.index.files import SectionFile
from retold.model.arrays import Flags, Int64s, bounds_of
from retold.model.errors import DamagedError
from retold.runtime.workers import Workers

# Both are part of the format.
_BLOCK_CHARACTERS = 4096
_BLOCK_TOKENS = 512
_LEVEL = 1
_BLOCKS_A_TASK = 256
_REMEMBERED_BLOCKS = 256


class Cut(NamedTuple):
    """A row of items, of which document d has `bounds[d]` to `bounds[d + 1]`, and stays or goes."""

    bounds: Int64s
    kept: Flags

    def documents_at(self, places: Int64s) -> Int64s:
        return self.bounds[1:-1].searchsorted(places, "right")

    def closed_up(self, places: Int64s) -> Int64s:
        """How many items stay before each place."""
        document = self.documents_at(places)
        within = (places - self.bounds[document]) * self.kept[document]
        moved: Int64s = bounds_of(np.diff(self.bounds) * self.kept)[document] + within
        return moved

    def flags(self) -> Flags:
        """By item, whether it stays."""
        return self.kept.repeat(np.diff(self.bounds))

    def new_bounds(self) -> Int64s:
        return bounds_of(np.diff(self.bounds)[self.kept])


def pack_text(name: str, text: str, workers: Workers) -> dict[str, Any]:
    items = _even_blocks(len(text), _BLOCK_CHARACTERS)
    return _packed(name, lambda start, stop: text[start:stop].encode(), items, workers)


def pack_offsets(name: str, starts: Int64s, ends: Int64s, workers: Workers) -> dict[str, Any]:
    """A block is a width (1 byte), and the steps to each start and end from `name.firsts`."""
    items, steps = _even_blocks(len(starts), _BLOCK_TOKENS), _steps(starts, ends)
    steps[items[:-1], 0] = 0
    arrays = _packed(name, lambda start, stop: _narrowed(steps[start:stop]), items, workers)
    return {**arrays, f"{name}.firsts": starts[items[:-1]].astype(np.int64)}


def _even_blocks(count: int, size: int) -> Int64s:
    return np.append(np.arange(0, count, size), count)


def _steps(starts: Int64s, ends: Int64s) -> Any:
    steps = np.zeros((len(starts), 2), np.uint32)
    np.subtract(starts[1:], ends[:-1], out=steps[1:, 0], casting="unsafe")
    np.subtract(ends, starts, out=steps[:, 1], casting="unsafe")
    return steps


def _narrowed(steps: Any) -> bytes:
    width = np.min_scalar_type(steps.max()).itemsize
    return bytes([width]) + bytes(steps.astype(f"<u{width}").data)


def _packed(
    name: str, block: Callable[[int, int], bytes], items: Int64s, workers: Workers
) -> dict[str, Any]:
    def pack(task: list[tuple[int, int]]) -> list[bytes]:
        return [zlib.compress(block(*own), _LEVEL) for own in task]

    ranges = list(pairwise(items.tolist()))
    tasks = [ranges[n : n + _BLOCKS_A_TASK] for n in range(0, len(ranges), _BLOCKS_A_TASK)]
    return _sections(name, [data for part in workers.map(pack, tasks) for data in part], items)


def _sections(name: str, blocks: list[Any], items: Int64s) -> dict[str, Any]:
    data, bounds = np.frombuffer(bytearray().join(blocks), np.uint8), list(map(len, blocks))
    return {name: data, f"{name}.blocks": bounds_of(bounds), f"{name}.items": items}


class _Blocks:
    def __init__(self, file: SectionFile, name: str, items: Int64s) -> None:
        self._file, self._name, self.items = file, name, items
        self._bounds = trusted(file, f"{name}.blocks")

    def unpacked(self, block: int) -> bytes:
        self._file.check_size()
        try:
            return zlib.decompress(self._stored(block))
        except zlib.error:
            problem = f"its section {self._name!r} cannot be unpacked"
            raise DamagedError(self._file.path, problem) from None

    def after(
        self, cut: Cut, changed: Flags, rest: Callable[[int, Flags], bytes]
    ) -> dict[str, Any]:
        """The sections. A `changed` block is made anew: the `rest` of it, given what stays."""
        self._file.check(self._name)
        items, blocks = cut.closed_up(self.items), list[Any]()
        for block in np.flatnonzero(np.diff(items)).tolist():
            if changed[block]:
                stays = cut.kept[cut.documents_at(np.arange(*self.items[block : block + 2]))]
                blocks.append(zlib.compress(rest(block, stays), _LEVEL))
            else:
                blocks.append(self._stored(block))
        return _sections(self._name, blocks, np.unique(items))

    def _stored(self, block: int) -> memoryview:
        return self._file.view(self._name)[self._bounds[block] : self._bounds[block + 1]]


class PackedText:
    def __init__(self, file: SectionFile, name: str) -> None:
        if file.version == 1:  # every block but the last is full
            items = np.arange(file.sections[f"{name}.blocks"].size // 8) * _BLOCK_CHARACTERS
        else:
            items = trusted(file, f"{name}.items")
        self._blocks = blocks = _Blocks(file, name, items)
        self._origins: list[int] = items.tolist()
        self._block = lru_cache(_REMEMBERED_BLOCKS)(lambda block: blocks.unpacked(block).decode())

    def between(self, start: int, stop: int) -> str:
        origins = self._origins
        blocks = range(bisect_right(origins, start) - 1, bisect_left(origins, stop))
        return "".join(
            self._block(block)[max(start - origins[block], 0) : stop - origins[block]]
            for block in (blocks if start < stop else ())
        )

    def after(self, cut: Cut) -> dict[str, Any]:
        """The sections of the text that stays."""

        def rest(block: int, stays: Flags) -> bytes:
            return "".join(compress(self._block(block), stays.tolist())).encode()

        items = self._blocks.items
        return self._blocks.after(cut, np.diff(cut.closed_up(items)) != np.diff(items), rest)


class PackedOffsets:
    def __init__(self, file: SectionFile, name: str) -> None:
        self._name, self._firsts = name, trusted(file, f"{name}.firsts")
        self._blocks = _Blocks(file, name, trusted(file, f"{name}.items"))

    def of(self, tokens: Int64s) -> Int64s:
        """For each token, its start and its end. Tokens in ascending order are quickest."""
        items = self._blocks.items
        blocks = items.searchsorted(tokens, "right") - 1
        is_new = np.diff(blocks, prepend=-1) != 0
        edges = np.zeros((np.count_nonzero(is_new), 2 * _BLOCK_TOKENS), np.int64)
        for block, own in zip(blocks[is_new].tolist(), edges, strict=True):
            data = self._blocks.unpacked(block)
            steps = np.frombuffer(data, f"<u{data[0]}", offset=1)
            own[: len(steps)] = steps
        edges[:, 0] = self._firsts[blocks[is_new]]
        rows: Int64s = (is_new.cumsum() - 1) * _BLOCK_TOKENS + tokens - items[blocks]
        return edges.cumsum(axis=1).reshape(-1, 2).take(rows, axis=0)

    def after(self, tokens: Cut, text: Cut) -> dict[str, Any]:
        """The sections of the tokens that stay, with their offsets in the text that stays."""
        items, firsts = self._blocks.items, text.closed_up(self._firsts)

        def rest(block: int, stays: Flags) -> bytes:
            starts, ends = self.of(items[block] + np.flatnonzero(stays)).T
            moved = text.closed_up(starts)
            firsts[block] = moved[0]
            return _narrowed(_steps(moved, ends + moved - starts))

        # A document without words changes the step across it, so documents are counted.
        gone = bounds_of(~tokens.kept)
        changed = (
            gone[tokens.documents_at(items[1:] - 1) + 1] > gone[tokens.documents_at(items[:-1])]
        )
        arrays = self._blocks.after(tokens, changed, rest)
        return {**arrays, f"{self._name}.firsts": firsts[np.diff(tokens.closed_up(items)) > 0]}
