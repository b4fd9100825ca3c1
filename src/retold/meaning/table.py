"""Approximates the model's sentence vectors some hundred times faster, from a table of word pieces.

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
"""The share of directions that are fully whitened. The rest are mostly noise, not to be
amplified."""
_MEAN_SHRINKAGE = 10
"""Shrinks the mean that is subtracted from a text. A text with this many sentences loses half its
mean, and one with a single sentence must keep nearly all."""
_PIECES_PER_CALL, _SENTENCES_PER_CALL = 512, 4000


class PieceTable:
    """The model's vector for each word piece, computed when the piece is first met.

    The vectors are kept in an SQLite file beside the model's files in the user's cache.
    """

    def __init__(
        self,
        folder: Path,
        encoder: Callable[[], Any],
        lock: AbstractContextManager[Any],
        watcher: Watcher,
    ) -> None:
        from tokenizers import Tokenizer

        described = (folder / "tokenizer.json").read_text("utf-8")
        self._tokenizer, self._encoder, self._lock = Tokenizer.from_str(described), encoder, lock
        self._watcher = watcher
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        size = self._tokenizer.get_vocab_size()
        # SIF weights: a / (a + frequency).
        self._weights = _SMOOTHING / (
            _SMOOTHING + _frequencies(msgspec.json.decode(described)["model"], size)
        )
        self._file, self._known = _file_for(folder), dict[int, Any]()
        # The mean and the whitening are estimated on evenly spaced pieces of the vocabulary.
        sample = self._piece_vectors(
            np.unique(
                np.linspace(0, min(size, _SAMPLED_AMONG) - 1, _SAMPLED_PIECES, dtype=np.int64)
            )
        )
        self._mean = sample.mean(axis=0)
        variances, directions = np.linalg.eigh(np.cov(unit(sample - self._mean).T))
        floor = max(variances[int((1 - _WHITENED_SHARE) * len(variances))], 1e-9)
        # ZCA whitening. Rotating back makes it independent of the signs that `eigh` gives the
        # directions.
        self._whitening = (
            (directions / np.sqrt(np.maximum(variances, floor))) @ directions.T
        ).astype(np.float32)

    def vectors(self, sentences: Sequence[str], bounds: Int64s) -> Rough:
        """Rough vectors of sentences. Text t has those from `bounds[t]` to `bounds[t + 1]`."""
        rough = np.empty((len(sentences), len(self._mean)), np.int8)
        for first in range(0, len(sentences), _SENTENCES_PER_CALL):
            rough[first : first + _SENTENCES_PER_CALL] = quantised(
                self._sums(sentences[first : first + _SENTENCES_PER_CALL])
            )
        return _without_means(rough, bounds)

    def sharpened(self, rough: Rough, exact: Floats, bounds: Int64s) -> Rough:
        """Adds the model's `exact` vectors to `rough`. That helps even if only queries have
        them."""
        whitened = _without_means(quantised(exact @ self._whitening), bounds)
        return quantised(np.add(rough, whitened, dtype=np.float32))

    def _sums(self, sentences: Sequence[str]) -> Floats:
        """For each sentence, the weighted sum of its pieces' whitened vectors."""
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
                unit(self._piece_vectors(pieces) - self._mean)
                @ self._whitening
                * self._weights[pieces, None]
            )
            _add_rows(rows.astype(np.float32), places, bounds_of(list(map(len, encoded))), sums)
        return sums

    def _piece_vectors(self, pieces: Int64s) -> Floats:
        """The model's vector for each piece: from memory, from the file, or newly computed."""
        with self._lock:
            if missing := [piece for piece in pieces.tolist() if piece not in self._known]:
                self._load_cached(missing)
                self._compute_and_cache([piece for piece in missing if piece not in self._known])
            return np.array([self._known[piece] for piece in pieces.tolist()], np.float32)

    def _load_cached(self, pieces: list[int]) -> None:
        """Loads those of the pieces that the file has."""
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as store:
            query = (
                "SELECT piece, vector FROM pieces WHERE piece IN (SELECT value FROM json_each(?))"
            )
            rows = store.execute(query, [msgspec.json.encode(pieces).decode()])
            self._known |= {piece: np.frombuffer(vector, "<f2") for piece, vector in rows}

    def _compute_and_cache(self, pieces: list[int]) -> None:
        """Computes the pieces' vectors, and saves them to the file."""
        for first in range(0, len(pieces), _PIECES_PER_CALL):
            self._watcher("Learning new words", first, len(pieces))
            batch = pieces[first : first + _PIECES_PER_CALL]
            vectors = self._embed(batch).astype("<f2")
            self._known.update(zip(batch, vectors, strict=True))
            # Without a cache that can be written, the next run is only slower.
            with suppress(OSError, sqlite3.Error), closing(self._connect()) as store, store:
                store.executemany(
                    "INSERT OR IGNORE INTO pieces VALUES (?, ?)",
                    zip(batch, map(bytes, vectors), strict=True),
                )

    def _embed(self, pieces: list[int]) -> Floats:
        """Embeds each piece alone, between the tokenizer's start and end tokens."""
        import torch

        encoder, special_ids = self._encoder(), self._tokenizer.encode("").ids
        middle = len(special_ids) // 2
        ids = torch.tensor(
            [[*special_ids[:middle], piece, *special_ids[middle:]] for piece in pieces],
            device=encoder.device,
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
    """Subtracts from each text's vectors their shrunken mean, in place."""
    for start, stop in pairwise(bounds.tolist()):
        mean = rough[start:stop].sum(axis=0) / (stop - start + _MEAN_SHRINKAGE)
        for first in range(start, stop, _SENTENCES_PER_CALL):
            batch = rough[first : min(first + _SENTENCES_PER_CALL, stop)]
            batch[:] = quantised(batch - mean)
    return rough


def _frequencies(vocabulary: dict[str, Any], size: int) -> Floats:
    """Estimates each piece's frequency from the tokenizer.

    A unigram tokenizer lists their logarithms. Others list frequent pieces first, so Zipf's law
    gives a guess.
    """
    frequencies = 0.1 / np.arange(1, size + 1)
    if vocabulary.get("type") == "Unigram":
        frequencies[: len(vocabulary["vocab"])] = np.exp(
            [score for _, score in vocabulary["vocab"]]
        )
    return frequencies


def _file_for(folder: Path) -> Path:
    """The cache file for the model in `folder`. A change to any of its files gives another name."""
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
    """Adds up rows of a matrix in groups, like an embedding bag.

    `sums[s]` gains the rows whose indexes are `chosen[bounds[s] : bounds[s + 1]]`. The cost is the
    number of indexes times the width of a row.
    """
    for s in range(len(sums)):
        total = sums[s]
        for n in range(bounds[s], bounds[s + 1]):
            row = rows[chosen[n]]
            for column in range(len(total)):
                total[column] += row[column]
