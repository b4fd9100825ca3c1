"""Stores text and offsets in small zlib blocks, so that a passage is read without its document.

A section `name` holds the blocks end to end. `name.blocks` has their bounds in bytes, and
`name.items` in characters or tokens. Blocks may be short, so that documents can be removed by
compressing only their first and last blocks again.
"""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from retold.index.arrays import checked_copy
from retold.index.files import SectionFile
from retold.model.arrays import Flags, Int64s, bounds_of, sorted_distinct
from retold.model.errors import DamagedError
from retold.runtime.workers import Workers

# Both are part of the format.
_BLOCK_CHARACTERS = 4096
_BLOCK_TOKENS = 512
_LEVEL = 1
_BLOCKS_PER_TASK = 256
_CACHED_BLOCKS = 256


class Removal(NamedTuple):
    """Which items of a column stay when some documents are removed.

    Document d has the items `bounds[d]` to `bounds[d + 1]`, and stays if `kept[d]`.
    """

    bounds: Int64s
    kept: Flags

    def documents_at(self, places: Int64s) -> Int64s:
        """Returns the document of each item. The end of the column counts to the last document."""
        return self.bounds[1:-1].searchsorted(places, "right")

    def new_positions(self, places: Int64s) -> Int64s:
        """Returns where each place is after the removal: how many items stay before it.

        With bounds [0, 3, 5] and only the second document kept, places 1 and 4 become 0 and 1.
        """
        document = self.documents_at(places)
        within = (places - self.bounds[document]) * self.kept[document]
        moved: Int64s = bounds_of(np.diff(self.bounds) * self.kept)[document] + within
        return moved

    def flags(self) -> Flags:
        """Returns, for each item, whether it stays."""
        return self.kept.repeat(np.diff(self.bounds))

    def new_bounds(self) -> Int64s:
        return bounds_of(np.diff(self.bounds)[self.kept])


def pack_text(name: str, text: str, workers: Workers) -> dict[str, Any]:
    """Returns the sections that store `text`, in UTF-8."""
    items = _even_blocks(len(text), _BLOCK_CHARACTERS)
    return _packed(name, lambda start, stop: text[start:stop].encode(), items, workers)


def pack_offsets(name: str, starts: Int64s, ends: Int64s, workers: Workers) -> dict[str, Any]:
    """Returns the sections that store the tokens' offsets, delta-encoded.

    A block is a width (1 byte), and then the steps to each start and end in that many bytes each.
    The first step is from the block's value in `name.firsts`.
    """
    items, steps = _even_blocks(len(starts), _BLOCK_TOKENS), _steps(starts, ends)
    steps[items[:-1], 0] = 0
    arrays = _packed(name, lambda start, stop: _narrowed(steps[start:stop]), items, workers)
    return {**arrays, f"{name}.firsts": starts[items[:-1]].astype(np.int64)}


def _even_blocks(count: int, size: int) -> Int64s:
    return np.append(np.arange(0, count, size), count)


def _steps(starts: Int64s, ends: Int64s) -> Any:
    """Returns a row for each token: the gap since the token before, and its length."""
    steps = np.zeros((len(starts), 2), np.uint32)
    np.subtract(starts[1:], ends[:-1], out=steps[1:, 0], casting="unsafe")
    np.subtract(ends, starts, out=steps[:, 1], casting="unsafe")
    return steps


def _narrowed(steps: Any) -> bytes:
    """Returns a block of offsets before compression: the least width that fits, and the steps."""
    width = np.min_scalar_type(steps.max()).itemsize
    return bytes([width]) + bytes(steps.astype(f"<u{width}").data)


def _packed(
    name: str, block: Callable[[int, int], bytes], items: Int64s, workers: Workers
) -> dict[str, Any]:
    """Returns the sections, with `block(start, stop)` compressed for each range of `items`."""

    def pack(task: list[tuple[int, int]]) -> list[bytes]:
        return [zlib.compress(block(*item_range), _LEVEL) for item_range in task]

    ranges = list(pairwise(items.tolist()))
    tasks = [ranges[n : n + _BLOCKS_PER_TASK] for n in range(0, len(ranges), _BLOCKS_PER_TASK)]
    return _sections(name, [data for part in workers.map(pack, tasks) for data in part], items)


def _sections(name: str, blocks: list[Any], items: Int64s) -> dict[str, Any]:
    data, bounds = np.frombuffer(bytearray().join(blocks), np.uint8), list(map(len, blocks))
    return {name: data, f"{name}.blocks": bounds_of(bounds), f"{name}.items": items}


class _Blocks:
    """The compressed blocks of a section. Block n holds the items `items[n]` to `items[n + 1]`."""

    def __init__(self, file: SectionFile, name: str, items: Int64s) -> None:
        self._file, self._name, self.items = file, name, items
        self._bounds = checked_copy(file, f"{name}.blocks")

    def unpacked(self, block: int) -> bytes:
        """Returns a block's bytes. Damage shows in zlib's own checksum."""
        self._file.check_size()
        try:
            return zlib.decompress(self._stored(block))
        except zlib.error:
            problem = f"its section {self._name!r} cannot be unpacked"
            raise DamagedError(self._file.path, problem) from None

    def after_removal(
        self, removal: Removal, changed: Flags, rest: Callable[[int, Flags], bytes]
    ) -> dict[str, Any]:
        """Returns the sections after a removal. It copies unchanged blocks and drops empty ones.

        A `changed` block is compressed again from `rest(block, stays)`, where `stays` flags its
        items.
        """
        self._file.check(self._name)
        items, blocks = removal.new_positions(self.items), list[Any]()
        for block in np.flatnonzero(np.diff(items)).tolist():
            if changed[block]:
                stays = removal.kept[
                    removal.documents_at(np.arange(*self.items[block : block + 2]))
                ]
                blocks.append(zlib.compress(rest(block, stays), _LEVEL))
            else:
                blocks.append(self._stored(block))
        return _sections(self._name, blocks, sorted_distinct(items))

    def _stored(self, block: int) -> memoryview:
        return self._file.view(self._name)[self._bounds[block] : self._bounds[block + 1]]


class PackedText:
    """Reads slices of the text that `pack_text` stored, and caches the latest blocks."""

    def __init__(self, file: SectionFile, name: str) -> None:
        if file.version == 1:  # every block but the last is full
            items = np.arange(file.sections[f"{name}.blocks"].size // 8) * _BLOCK_CHARACTERS
        else:
            items = checked_copy(file, f"{name}.items")
        self._blocks = blocks = _Blocks(file, name, items)
        self._origins: list[int] = items.tolist()
        self._block = lru_cache(_CACHED_BLOCKS)(lambda block: blocks.unpacked(block).decode())

    def between(self, start: int, stop: int) -> str:
        origins = self._origins
        blocks = range(bisect_right(origins, start) - 1, bisect_left(origins, stop))
        return "".join(
            self._block(block)[max(start - origins[block], 0) : stop - origins[block]]
            for block in (blocks if start < stop else ())
        )

    def after_removal(self, removal: Removal) -> dict[str, Any]:
        """Returns the sections of the text that stays."""

        def rest(block: int, stays: Flags) -> bytes:
            return "".join(compress(self._block(block), stays.tolist())).encode()

        items = self._blocks.items
        return self._blocks.after_removal(
            removal, np.diff(removal.new_positions(items)) != np.diff(items), rest
        )


class PackedOffsets:
    """Reads the offsets that `pack_offsets` stored."""

    def __init__(self, file: SectionFile, name: str) -> None:
        self._name, self._firsts = name, checked_copy(file, f"{name}.firsts")
        self._blocks = _Blocks(file, name, checked_copy(file, f"{name}.items"))

    def of(self, tokens: Int64s) -> Int64s:
        """Returns a row with the start and the end of each token. Ascending tokens are quickest."""
        items = self._blocks.items
        blocks = items.searchsorted(tokens, "right") - 1
        # Each series of tokens in one block gets a row of `edges`, with that block's steps. A
        # running sum turns the steps into offsets, and `rows` finds each token's pair among them.
        is_new = np.diff(blocks, prepend=-1) != 0
        edges = np.zeros((np.count_nonzero(is_new), 2 * _BLOCK_TOKENS), np.int64)
        for block, block_edges in zip(blocks[is_new].tolist(), edges, strict=True):
            data = self._blocks.unpacked(block)
            steps = np.frombuffer(data, f"<u{data[0]}", offset=1)
            block_edges[: len(steps)] = steps
        edges[:, 0] = self._firsts[blocks[is_new]]
        rows: Int64s = (is_new.cumsum() - 1) * _BLOCK_TOKENS + tokens - items[blocks]
        return edges.cumsum(axis=1).reshape(-1, 2).take(rows, axis=0)

    def after_removal(self, tokens: Removal, text: Removal) -> dict[str, Any]:
        """Returns the sections of the tokens that stay, with offsets in the text that stays."""
        items, firsts = self._blocks.items, text.new_positions(self._firsts)

        def rest(block: int, stays: Flags) -> bytes:
            starts, ends = self.of(items[block] + np.flatnonzero(stays)).T
            moved = text.new_positions(starts)
            firsts[block] = moved[0]
            return _narrowed(_steps(moved, ends + moved - starts))

        # A block changes if any document from its first token's to its last token's is removed.
        # That may be one without tokens, which still changes the step across it.
        gone = bounds_of(~tokens.kept)
        changed = (
            gone[tokens.documents_at(items[1:] - 1) + 1] > gone[tokens.documents_at(items[:-1])]
        )
        arrays = self._blocks.after_removal(tokens, changed, rest)
        return {**arrays, f"{self._name}.firsts": firsts[np.diff(tokens.new_positions(items)) > 0]}
