"""A stand-in for the model that is some hundred times faster.

Each piece of a word goes through the model once, alone. A sentence is then the sum of its pieces'
vectors, with less weight on the frequent ones (SIF: Arora, Liang and Ma, 2017). Whitening, and
taking away each text's mean, remove most of what only tells the language or the subject.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from retold.meaning.vectors import Rough, quantised, unit
from retold.model.arrays import Floats, Int64s, bounds_of
from retold.runtime.kernel import kernel
from retold.runtime.progress import Watcher

_SMOOTHING = 1e-3
_SAMPLED_PIECES, _SAMPLED_AMONG = 3000, 100_000
_WHITENED_SHARE = 0.65
"""The remaining directions are mostly noise, which must not be blown up."""
_SENTENCES_FOR_A_MEAN = 10
"""A text with so many loses half its mean. One with a single sentence must keep nearly all."""
_PIECES_A_CALL, _SENTENCES_A_CALL = 512, 4000


class PieceTable:
    """It grows as pieces are met, and is kept beside the model's files in the user's cache."""

    def __init__(
        self,
        folder: Path,
        encoder: Callable[[], Any],
        turn: AbstractContextManager[Any],
        watcher: Watcher,
    ) -> None:
        from tokenizers import Tokenizer

        described = (folder / "tokenizer.json").read_text("utf-8")
        self._tokenizer, self._encoder, self._turn = Tokenizer.from_str(described), encoder, turn
        self._watcher = watcher
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        size = self._tokenizer.get_vocab_size()
        self._weights = _SMOOTHING / (
            _SMOOTHING + _frequencies(msgspec.json.decode(described)["model"], size)
        )
        self._file, self._known = _file_for(folder), dict[int, Any]()
        sample = self._raw(
            np.unique(
                np.linspace(0, min(size, _SAMPLED_AMONG) - 1, _SAMPLED_PIECES, dtype=np.int64)
            )
        )
        self._mean = sample.mean(axis=0)
        variances, directions = np.linalg.eigh(np.cov(unit(sample - self._mean).T))
        floor = max(variances[int((1 - _WHITENED_SHARE) * len(variances))], 1e-9)
        # Turning back makes it the same whatever signs the library gives the directions.
        self._whitening = (
            (directions / np.sqrt(np.maximum(variances, floor))) @ directions.T
        ).astype(np.float32)

    def vectors(self, sentences: Sequence[str], bounds: Int64s) -> Rough:
        rough = np.empty((len(sentences), len(self._mean)), np.int8)
        for first in range(0, len(sentences), _SENTENCES_A_CALL):
            rough[first : first + _SENTENCES_A_CALL] = quantised(
                self._sums(sentences[first : first + _SENTENCES_A_CALL])
            )
        return _without_means(rough, bounds)

    def sharpened(self, rough: Rough, exact: Floats, bounds: Int64s) -> Rough:
        """With the model's own vectors added, which helps even if only the queries have them."""
        own = _without_means(quantised(exact @ self._whitening), bounds)
        return quantised(np.add(rough, own, dtype=np.float32))

    def _sums(self, sentences: Sequence[str]) -> Floats:
        encoded = [
            each.ids
            for each in self._tokenizer.encode_batch_fast(list(sentences), add_special_tokens=False)
        ]
        pieces, places = np.unique(
            np.fromiter(chain.from_iterable(encoded), np.int64), return_inverse=True
        )
        sums = np.zeros((len(sentences), len(self._mean)), np.float32)
        if len(pieces):
            rows = (
                unit(self._raw(pieces) - self._mean) @ self._whitening * self._weights[pieces, None]
            )
            _add_rows(rows.astype(np.float32), places, bounds_of(list(map(len, encoded))), sums)
        return sums

    def _raw(self, pieces: Int64s) -> Floats:
        with self._turn:
            if missing := [piece for piece in pieces.tolist() if piece not in self._known]:
                self._recall(missing)
                self._learn([piece for piece in missing if piece not in self._known])
            return np.array([self._known[piece] for piece in pieces.tolist()], np.float32)

    def _recall(self, pieces: list[int]) -> None:
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as store:
            query = (
                "SELECT piece, vector FROM pieces WHERE piece IN (SELECT value FROM json_each(?))"
            )
            rows = store.execute(query, [msgspec.json.encode(pieces).decode()])
            self._known |= {piece: np.frombuffer(vector, "<f2") for piece, vector in rows}

    def _learn(self, pieces: list[int]) -> None:
        for first in range(0, len(pieces), _PIECES_A_CALL):
            self._watcher("Learning new words", first, len(pieces))
            some = pieces[first : first + _PIECES_A_CALL]
            vectors = self._through_model(some).astype("<f2")
            self._known.update(zip(some, vectors, strict=True))
            # Without a cache that can be written, the next run is only slower.
            with suppress(OSError, sqlite3.Error), closing(self._connect()) as store, store:
                store.executemany(
                    "INSERT OR IGNORE INTO pieces VALUES (?, ?)",
                    zip(some, map(bytes, vectors), strict=True),
                )

    def _through_model(self, pieces: list[int]) -> Floats:
        import torch

        encoder, marks = self._encoder(), self._tokenizer.encode("").ids
        middle = len(marks) // 2
        ids = torch.tensor(
            [[*marks[:middle], piece, *marks[middle:]] for piece in pieces], device=encoder.device
        )
        with torch.inference_mode():
            features = encoder.eval()({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
        vectors: Floats = features["sentence_embedding"].float().cpu().numpy()
        return vectors

    def _connect(self) -> sqlite3.Connection:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        store = sqlite3.connect(self._file)
        store.execute("CREATE TABLE IF NOT EXISTS pieces (piece INTEGER PRIMARY KEY, vector BLOB)")
        return store


def _without_means(rough: Rough, bounds: Int64s) -> Rough:
    """Works in place."""
    for start, stop in pairwise(bounds.tolist()):
        mean = rough[start:stop].sum(axis=0) / (stop - start + _SENTENCES_FOR_A_MEAN)
        for first in range(start, stop, _SENTENCES_A_CALL):
            some = rough[first : min(first + _SENTENCES_A_CALL, stop)]
            some[:] = quantised(some - mean)
    return rough


def _frequencies(vocabulary: dict[str, Any], size: int) -> Floats:
    """A unigram tokenizer lists their logarithms. Others list frequent pieces first: Zipf's law."""
    frequencies = 0.1 / np.arange(1, size + 1)
    if vocabulary.get("type") == "Unigram":
        frequencies[: len(vocabulary["vocab"])] = np.exp(
            [score for _, score in vocabulary["vocab"]]
        )
    return frequencies


def _file_for(folder: Path) -> Path:
    """A model that has been trained further gets another."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    files = [
        (str(path), path.stat().st_size, path.stat().st_mtime_ns)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    ]
    return Path(
        HF_ASSETS_CACHE, "retold", f"{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}.sqlite"
    )


@kernel
def _add_rows(rows: Floats, chosen: Int64s, bounds: Int64s, sums: Floats) -> None:
    """Sum s gets the rows that `chosen` names from `bounds[s]` to `bounds[s + 1]`."""
    for s in range(len(sums)):
        total = sums[s]
        for n in range(bounds[s], bounds[s + 1]):
            row = rows[chosen[n]]
            for column in range(len(total)):
                total[column] += row[column]
