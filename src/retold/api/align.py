"""`retold.align`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Unpack

from retold.api.alignment import Alignment
from retold.api.options import AlignOptions, Options
from retold.errors import SettingsError
from retold.passages.aligner import find_passages
from retold.passages.corpus import load_corpus
from retold.passages.listed_pairs import ListedPair, listed_pairs, resolve
from retold.passages.presets import PresetName
from retold.passages.settings import AlignSettings
from retold.readers.collection import Collection, Documents
from retold.readers.document import Document, ReadSettings
from retold.readers.intake import Intake
from retold.reports.passages.run import AlignRun
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

OPTION_NAMES = frozenset(
    {
        "against",
        "only_pairs",
        "ignore",
        *AlignSettings.__struct_fields__,
        *AlignOptions.__annotations__,
    }
)


def align(
    documents: Collection,
    *,
    against: Collection = None,
    only_pairs: Path | Iterable[Sequence[object]] | None = None,
    preset: PresetName | None = None,
    min_words: int | None = None,
    context: int | None = None,
    ignore: Collection = None,
    series: str | None = None,
    within: bool | None = None,
    max_copies: int | None = None,
    config: Path | None = None,
    **options: Unpack[AlignOptions],
) -> Alignment:
    """Find the passages that documents share.

    A `str` is always text, and a `Path` always a file or folder. A collection may also be a list
    of these, a mapping of id to text, `retold.read(...)`, or a table that converts to Arrow.

    Args:
        documents: The texts to compare with each other, or with `against`.
        against: A reference set. Side b is then from it, and neither set is compared with itself.
        only_pairs: Compare just these pairs of ids or file names, or those listed in this file.
        preset: "default" for quotation and light editing, "paraphrase", "ocr" or "pair".
        min_words: The fewest words on a passage's shorter side: 7, or 25 for "paraphrase".
        context: Also give this many characters before and after each side.
        ignore: Template text that never counts, such as an assignment sheet.
        series: Skip pairs of documents that have the same value in this field.
        within: Also find repeats inside one document.
        max_copies: Link all copies of a passage up to this many (30); beyond, each to a few.
        config: A TOML file that holds any of the options. Arguments override it.
        **options: The reading and text options, PAIR's limits, and `threads`.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    arguments = {
        "against": against,
        "only_pairs": only_pairs,
        "preset": preset,
        "min_words": min_words,
        "context": context,
        "ignore": ignore,
        "series": series,
        "within": within,
        "max_copies": max_copies,
    }
    given = Options({**arguments, **options}, config, OPTION_NAMES)
    settings = given.settings(AlignSettings)
    given.values = settings.text_defaults() | given.values
    text, reading, workers = (
        given.settings(TextSettings),
        given.settings(ReadSettings),
        given.workers(),
    )
    listed = _listed(given.values.get("only_pairs"))

    intake = Intake()

    def admit(collection: Collection, name: str) -> Iterator[Document]:
        return intake.admit(Documents(collection, name, reading).readings())

    references = admit(given.values["against"], "against") if "against" in given.values else None
    templates = admit(given.values.get("ignore", []), "ignore")
    inputs = admit(documents, "documents")
    corpus = load_corpus(inputs, references, templates, WordRules(text), workers)
    pairs = None if listed is None else resolve(listed, corpus, intake.skipped)
    passages = find_passages(corpus, settings, pairs, workers)
    return Alignment(
        AlignRun(passages, settings, text, intake, None if pairs is None else len(pairs))
    )


def _listed(only_pairs: Any) -> list[ListedPair] | None:
    if only_pairs is None:
        return None
    if isinstance(only_pairs, os.PathLike):
        return listed_pairs(Path(only_pairs))
    if isinstance(only_pairs, str) or not isinstance(only_pairs, Iterable):
        raise SettingsError("only_pairs takes a Path, or pairs of ids such as [('a', 'b')].")
    return listed_pairs(only_pairs)
