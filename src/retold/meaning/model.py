"""Turns sentences into vectors: slowly and well with the model, or quickly with its table."""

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

_REMEMBERED_SENTENCES = 60_000
_SENTENCES_A_CALL = 128
SIGNED_SENTENCES, _SAME_MODEL = 4, 0.98
# Some models give any two sentences a high cosine. What these have in common is taken away.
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
        """A vector for each, as an array or as lists."""


class Model:
    """Threads may share it. They take turns, since the model itself uses all cores."""

    def __init__(self, source: str | Encoder) -> None:
        self._source, self._turn = source, threading.RLock()
        self._remembered = OrderedDict[str, Any]()
        self._threads: int | None = None
        self._watcher = current_watcher()

    def __reduce__(self) -> tuple[object, ...]:
        return model_from, (self._source,)

    @property
    def name(self) -> str:
        """Empty for an object that was passed from Python."""
        return self._source if isinstance(self._source, str) else ""

    @property
    def label(self) -> str:
        return self.name or type(self._source).__name__

    def vectors(self, sentences: Sequence[str]) -> Floats:
        """Of length 1."""
        # Batches of one length waste no work on padding.
        distinct = sorted(set(sentences), key=lambda each: (len(each), each))
        with self._turn:
            known = {each: self._remembered[each] for each in distinct if each in self._remembered}
            new = [each for each in distinct if each not in known]
            for first in range(0, len(new), _SENTENCES_A_CALL):
                self._watcher("Reading with the model", first, len(new))
                some = new[first : first + _SENTENCES_A_CALL]
                vectors = unit(self._encoded(some) - self._background).astype(np.float16)
                known.update(fresh := dict(zip(some, vectors, strict=True)))
                self._remembered.update(fresh)
            while len(self._remembered) > _REMEMBERED_SENTENCES:
                self._remembered.popitem(last=False)
            rows = np.array([known[each] for each in sentences], np.float32)
            return rows.reshape(len(sentences), len(self._background))

    @property
    def has_table(self) -> bool:
        """Only a transformer with a fast tokenizer has one."""
        needed = ("tokenizer.json", "config.json")
        return bool(self.name) and all((self._folder / name).exists() for name in needed)

    def rough_vectors(
        self, sentences: Sequence[str], bounds: Int64s, sharpen: bool = False
    ) -> Rough:
        """Those that find candidates. Text t has the sentences `bounds[t]` to `bounds[t + 1]`.

        To `sharpen` them, the model reads every sentence.
        """
        if not self.has_table:
            return quantised(self.vectors(sentences))
        with self._turn:
            table = self._table
        rough = table.vectors(sentences, bounds)
        return table.sharpened(rough, self.vectors(sentences), bounds) if sharpen else rough

    @cached_property
    def signature(self) -> Rough:
        """By this an index knows its model, under whatever name."""
        return self.rough_vectors(
            _BACKGROUND[:SIGNED_SENTENCES], np.arange(SIGNED_SENTENCES + 1)
        ).ravel()

    def has_signature(self, signature: Rough) -> bool:
        both = self.signature, signature
        return (
            len(both[0]) == len(both[1])
            and unit(np.array(both, np.float32)).prod(axis=0).sum() >= _SAME_MODEL
        )

    def get_ready(self, threads: int | None) -> None:
        """Lets a wrong name fail, and a download happen, before any other work."""
        self._threads, self._watcher = threads, current_watcher()
        if self.name:
            loading.expect_extra()
            _ = self._folder

    def _encoded(self, sentences: list[str]) -> Floats:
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
            self._folder, lambda: self._encoder, self._turn, lambda *step: self._watcher(*step)
        )


def model_from(source: object) -> Model:
    """From the option `model`. One with a name is loaded once in a process."""
    if source is None or isinstance(source, str | os.PathLike):
        return _named(loading.lasting_name(os.fspath(source or loading.USUAL_MODEL)))
    if not callable(getattr(source, "encode", None)):
        raise SettingsError(
            Option("model"), " takes a name, a folder, or an object with encode(list[str])."
        )
    return Model(source)  # type: ignore[arg-type]


_named = lru_cache(2)(Model)
