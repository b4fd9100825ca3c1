"""What an index stores for matching by meaning: its sentences, and their rough vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from retold.index.arrays import checked
from retold.index.files import SectionFile
from retold.meaning.model import SIGNED_SENTENCES, Model
from retold.meaning.sentences import SENTENCE, sentences_of, texts_of
from retold.model.arrays import Flags, bounds_of, concatenated, partition
from retold.runtime.progress import report_progress
from retold.store.segment import StoredSentences
from retold.text.tokeniser import Tokens

_SENTENCES_AT_ONCE = 20_000


def sentence_sections(texts: Sequence[str], tokens: Tokens, model: Model) -> dict[str, Any]:
    """Splits the texts into sentences, and returns the sections with those and their vectors."""
    offsets = np.split(np.column_stack([tokens.starts, tokens.ends]), tokens.bounds[1:-1])
    lists = list(map(sentences_of, texts, offsets))
    counts, vectors = np.array(list(map(len, lists)), np.int64), []
    for some in partition(counts, _SENTENCES_AT_ONCE):
        report_progress("Reading sentences", some.start, len(texts))
        sentence_texts = [sentence for n in some for sentence in texts_of(texts[n], lists[n])]
        vectors.append(
            model.rough_vectors(sentence_texts, bounds_of(counts[some.start : some.stop]))
        )
    records = concatenated([np.empty(0, SENTENCE), *lists]).view(np.int32)
    return _sections(
        StoredSentences(bounds_of(counts), records, np.concatenate(vectors), model.signature)
    )


def stored_sentences(file: SectionFile) -> StoredSentences:
    bounds, records, vectors, signature = (
        checked(file, f"sentences.{name}") for name in StoredSentences._fields
    )
    width = len(signature) // SIGNED_SENTENCES
    return StoredSentences(bounds.copy(), records, vectors.reshape(-1, width), signature)


def sentence_sections_after_removal(stored: StoredSentences, kept: Flags) -> dict[str, Any]:
    """Returns the sections with only the sentences of the `kept` documents."""
    counts = np.diff(stored.bounds)
    rows = kept.repeat(counts)
    records = stored.records.view(SENTENCE)[rows].view(np.int32)
    return _sections(
        StoredSentences(bounds_of(counts[kept]), records, stored.vectors[rows], stored.signature)
    )


def _sections(sentences: StoredSentences) -> dict[str, Any]:
    return {f"sentences.{name}": array for name, array in sentences._asdict().items()}
