"""Turns sentences into vectors: slowly and well with the model, or quickly with its piece table.

A model that is passed as a Python object has no table, so it is given every sentence.
"""

import os
import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from retold.meaning import loading
from retold.meaning.table import PieceTable
from retold.meaning.vectors import Rough, quantised, unit
from retold.model.arrays import Floats, Int64s
from retold.model.errors import SettingsError
from retold.model.problems import Option
from retold.runtime.progress import current_watcher

_CACHED_SENTENCES = 60_000
_SENTENCES_PER_CALL = 128
# A model's signature is its vectors of this many sentences. Two signatures with at least this
# cosine are of the same model.
SIGNED_SENTENCES, _SAME_MODEL_COSINE = 4, 0.98
# Some models give any two sentences a high cosine. So the mean vector of these unrelated sentences
# is subtracted from every vector.
_BACKGROUND = """\
The ferry leaves at six unless the wind rises.
Add the flour slowly, and stir until no lumps are left.
Shares fell sharply after the bank cut its forecast.
She had never seen her brother so angry.
The proof proceeds by induction on the number of edges.
Patients in the second group recovered two days sooner.
Press and hold the button to reset the device.
The treaty was signed in the spring of that year.
I can't believe we lost in the last minute again!
The tenant shall keep the premises in good repair.
Most of these birds winter south of the desert.
The second movement opens with a solo for the oboe.
Der Ausschuss hat den Antrag ohne Aussprache abgelehnt.
Il pleuvait depuis trois jours sur le village.
¿Cuánto cuesta una habitación para dos noches?
Завод будет закрыт на ремонт до осени.
这座桥已经有五百多年的历史了。
बच्चे शाम को मैदान में खेलते हैं।
وصل الوفد إلى العاصمة صباح أمس.
新しい辞書は来月発売される予定です。""".splitlines()


class Encoder(Protocol):
    def encode(self, sentences: list[str], /) -> Any:
        """Returns a vector for each sentence, as an array or as lists."""


class Model:
    """A sentence model that is loaded on first use, with a cache of recent vectors.

    Threads may share it. They take turns, since the model itself uses all cores.
    """

    def __init__(self, source: str | Encoder) -> None:
        self._source, self._lock = source, threading.RLock()
        self._cache = OrderedDict[str, Any]()
        self._threads: int | None = None
        self._watcher = current_watcher()

    def __reduce__(self) -> tuple[object, ...]:
        return model_from, (self._source,)

    @property
    def name(self) -> str:
        """The model's name or folder. It is empty for an object that was passed from Python."""
        return self._source if isinstance(self._source, str) else ""

    @property
    def label(self) -> str:
        return self.name or type(self._source).__name__

    def vectors(self, sentences: Sequence[str]) -> Floats:
        """The model's unit vector for each sentence."""
        # Sorted by length, so that batches waste little work on padding.
        distinct = sorted(set(sentences), key=lambda each: (len(each), each))
        with self._lock:
            known = {each: self._cache[each] for each in distinct if each in self._cache}
            new = [each for each in distinct if each not in known]
            for first in range(0, len(new), _SENTENCES_PER_CALL):
                self._watcher("Reading with the model", first, len(new))
                batch = new[first : first + _SENTENCES_PER_CALL]
                vectors = unit(self._encoded(batch) - self._background).astype(np.float16)
                known.update(fresh := dict(zip(batch, vectors, strict=True)))
                self._cache.update(fresh)
            while len(self._cache) > _CACHED_SENTENCES:
                self._cache.popitem(last=False)
            rows = np.array([known[each] for each in sentences], np.float32)
            return rows.reshape(len(sentences), len(self._background))

    @property
    def has_table(self) -> bool:
        """Whether a `PieceTable` can be made, which needs a transformer with a fast tokenizer."""
        needed = ("tokenizer.json", "config.json")
        return bool(self.name) and all((self._folder / name).exists() for name in needed)

    def rough_vectors(
        self, sentences: Sequence[str], bounds: Int64s, sharpen: bool = False
    ) -> Rough:
        """Quantised vectors for finding candidates, from the piece table if there is one.

        Text t has the sentences from `bounds[t]` to `bounds[t + 1]`. With `sharpen`, the model also
        embeds every sentence, and its vectors are added in.
        """
        if not self.has_table:
            return quantised(self.vectors(sentences))
        with self._lock:
            table = self._table
        rough = table.vectors(sentences, bounds)
        return table.sharpened(rough, self.vectors(sentences), bounds) if sharpen else rough

    @cached_property
    def signature(self) -> Rough:
        """The vectors of a few fixed sentences. By these an index knows its model under any
        name."""
        return self.rough_vectors(
            _BACKGROUND[:SIGNED_SENTENCES], np.arange(SIGNED_SENTENCES + 1)
        ).ravel()

    def has_signature(self, signature: Rough) -> bool:
        """Whether `signature` is this model's, allowing for rounding."""
        both = self.signature, signature
        return (
            len(both[0]) == len(both[1])
            and unit(np.array(both, np.float32)).prod(axis=0).sum() >= _SAME_MODEL_COSINE
        )

    def get_ready(self, threads: int | None) -> None:
        """Finds the model's files, so that a wrong name fails, or a download happens, first."""
        self._threads, self._watcher = threads, current_watcher()
        if self.name:
            loading.expect_extra()
            _ = self._folder

    def _encoded(self, sentences: list[str]) -> Floats:
        """The encoder's vectors, checked and scaled to length 1."""
        quiet = {"show_progress_bar": False} if self.name else {}
        encoded = self._encoder.encode(sentences, **quiet)
        try:
            vectors = np.asarray(encoded, np.float32)
        except (TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(sentences) or not np.isfinite(vectors).all():
            raise SettingsError(
                Option("model"),
                ": encode() must give a vector of finite numbers for each sentence.",
            )
        return unit(vectors)

    @cached_property
    def _background(self) -> Floats:
        mean: Floats = self._encoded(_BACKGROUND).mean(axis=0)
        return mean

    @cached_property
    def _folder(self) -> Path:
        return loading.folder_of(self.name)

    @cached_property
    def _encoder(self) -> Any:
        return loading.load(self._folder, self._threads) if self.name else self._source

    @cached_property
    def _table(self) -> PieceTable:
        return PieceTable(
            self._folder, lambda: self._encoder, self._lock, lambda *step: self._watcher(*step)
        )


def model_from(source: object) -> Model:
    """The `Model` for a value of the option `model`. A named one is loaded once in a process."""
    if source is None or isinstance(source, str | os.PathLike):
        return _named_model(loading.canonical_name(os.fspath(source or loading.DEFAULT_MODEL)))
    if not callable(getattr(source, "encode", None)):
        raise SettingsError(
            Option("model"), " takes a name, a folder, or an object with encode(list[str])."
        )
    return Model(source)  # type: ignore[arg-type]


_named_model = lru_cache(2)(Model)
