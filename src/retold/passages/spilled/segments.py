"""What is stored of a segment of documents: their tokens, their texts and a census of symbols."""

from functools import partial

import numpy as np

from retold.model.arrays import Int64s, UInt8s, bounds_of
from retold.model.document import Document
from retold.passages.corpus import content_key
from retold.passages.scopes import has_series, series_key
from retold.passages.settings import AlignSettings
from retold.passages.spilled import census
from retold.passages.symbols import letters_of
from retold.readers.stored import record_of
from retold.runtime.parts import Contents
from retold.runtime.workers import Workers
from retold.runtime.workspace import Workspace
from retold.text.batches import batches, concatenate
from retold.text.hashing import hash_words
from retold.text.settings import TextSettings
from retold.text.tokeniser import Tokens, tokenise

PAGE = 2048
"""Texts lie end to end, and can be read from every so many characters on."""


def store_segment(
    text: TextSettings,
    settings: AlignSettings,
    work: Workspace,
    name: str,
    documents: list[Document],
) -> Contents:
    workers = Workers(1)
    tokenise_batch = partial(tokenise, rules=settings.word_rules(text), rejoin_hyphens=True)
    tokens = concatenate(workers.map(tokenise_batch, batches(each.text for each in documents)))
    keys = [content_key(tokens, number) for number in range(len(documents))]
    field = settings.series
    return {
        "token bounds": tokens.bounds,
        "token counts": np.diff(tokens.bounds),
        "words": tokens.words,
        "starts": tokens.starts,
        "ends": tokens.ends,
        "word hashes": tokens.vocabulary.hashes,
        "word keys": tokens.vocabulary.keys,
        "content keys": np.array(keys, np.int64),
        "series": hash_words([series_key(each, field) for each in documents]),
        "has series": bool(field and has_series(documents, field)),
        "has locators": any(each.has_locators for each in documents),
        **_symbols(tokens, settings.constants().unit),
        **_texts(documents),
    }


def stretch_columns(documents: Int64s, ranges: Int64s, count: int) -> Contents:
    """A row for each stretch: its document, and its start and end in that one's symbols."""
    return {
        "stretch bounds": documents.searchsorted(np.arange(count + 1)),
        "stretches": ranges,
        "sizes": np.bincount(documents, ranges[:, 1] - ranges[:, 0], count).astype(np.int64),
    }


def _symbols(tokens: Tokens, unit: str) -> Contents:
    ids, hashes, bounds, more = tokens.words, tokens.vocabulary.hashes, tokens.bounds, {}
    if unit == "char":
        letters = letters_of(tokens)
        ids, hashes = letters.ids, letters.hashes
        bounds = letters.from_tokens(bounds).astype(np.int64)
        more["first of token"] = letters.first_of_token
    lengths = np.diff(bounds)
    whole = np.column_stack([np.zeros_like(lengths), lengths])
    return {
        **more,
        **census.columns(hashes, np.bincount(ids, minlength=len(hashes))),
        **stretch_columns(np.arange(len(lengths)), whole, len(lengths)),
    }


def _texts(documents: list[Document]) -> Contents:
    pages, rest = [], ""
    for document in documents:
        rest += document.text
        stop = len(rest) - len(rest) % PAGE
        pages += [rest[start : start + PAGE].encode() for start in range(0, stop, PAGE)]
        rest = rest[stop:]
    text, page_bounds = _joined([*pages, rest.encode()])
    records, record_bounds = _joined([record_of(each).encode() for each in documents])
    bounds = np.column_stack([record_bounds, bounds_of([len(each.text) for each in documents])])
    return {"text": text, "pages": page_bounds, "records": records, "document bounds": bounds}


def _joined(pieces: list[bytes]) -> tuple[UInt8s, Int64s]:
    return np.frombuffer(b"".join(pieces), np.uint8), bounds_of(list(map(len, pieces)))
