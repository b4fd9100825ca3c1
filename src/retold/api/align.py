"""`retold.align`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from retold.api.alignment import Alignment
from retold.api.options import SCALE_OPTIONS, AlignOptions, Options
from retold.api.references import compared_sets, only_index
from retold.api.scale import Sets, scale_of, within_budget
from retold.model.errors import SettingsError
from retold.passages.aligner import Passages, find_passages
from retold.passages.corpus import Room, load_corpus
from retold.passages.listed_pairs import ListedPair, listed_pairs, resolve
from retold.passages.presets import PresetName
from retold.passages.settings import AlignSettings
from retold.readers.collection import Collection, Documents
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.render.passages.run import AlignRun
from retold.text.settings import TextSettings

if TYPE_CHECKING:
    from retold.runtime.job import Job

_Outcome = tuple[Passages, list[tuple[int, int]] | None]

OPTION_NAMES = frozenset(
    {
        "against",
        "against_field",
        "only_pairs",
        "ignore",
        *SCALE_OPTIONS,
        *AlignSettings.__struct_fields__,
        *AlignOptions.__annotations__,
    }
)


def align(
    documents: Collection,
    *,
    against: Collection = None,
    against_field: str | Sequence[str] | None = None,
    only_pairs: Path | Iterable[Sequence[object]] | None = None,
    preset: PresetName | None = None,
    min_words: int | None = None,
    context: int | None = None,
    ignore: Collection = None,
    series: str | None = None,
    within: bool | None = None,
    max_copies: int | None = None,
    memory: int | str | None = None,
    work_dir: Path | str | None = None,
    cluster: Any = None,
    config: Path | None = None,
    **options: Unpack[AlignOptions],
) -> Alignment:
    """Find the passages that documents share.

    A `str` is always text, and a `Path` always a file or folder. A collection may also be a list
    of these, a mapping of id to text, `retold.read(...)`, or a table that converts to Arrow.

    Args:
        documents: The texts to compare with each other, or with `against`.
        against: A reference set or an index, for side b. Neither set is compared with itself.
        against_field: The reference set's text column or columns, if not those of `text_field`.
        only_pairs: Compare just these pairs of ids or file names, or those listed in this file.
        preset: "default" for quotation and light editing, "paraphrase", "ocr" or "pair".
        min_words: The fewest words on a passage's shorter side: 7, or 25 for "paraphrase".
        context: Also give this many characters before and after each side.
        ignore: Template text that never counts, such as an assignment sheet.
        series: Skip pairs of documents that have the same value in this field.
        within: Also find repeats inside one document.
        max_copies: Link all copies of a passage up to this many (30); beyond, each to a few.
        memory: The most to use, in bytes or such as "8G". A larger job works through files.
        work_dir: A folder or URL for those files. A job that was stopped goes on from them.
        cluster: A Dask client, or a scheduler's address. The job then runs on its workers.
        config: A TOML file that holds any of the options. Arguments override it.
        **options: The reading and text options, PAIR's limits, and `threads`.

    Raises:
        RetoldError: An option is wrong, or an input cannot be read.
    """
    arguments = {
        "against": against,
        "against_field": against_field,
        "only_pairs": only_pairs,
        "preset": preset,
        "min_words": min_words,
        "context": context,
        "ignore": ignore,
        "series": series,
        "within": within,
        "max_copies": max_copies,
        "memory": memory,
        "work_dir": work_dir,
        "cluster": cluster,
    }
    given = Options({**arguments, **options}, config, OPTION_NAMES)
    against = given.values.pop("against", None)
    against_field = given.values.pop("against_field", None)
    if (index := only_index(against)) is not None and index._answers_with(given.values):
        return index.query(documents, **given.values)
    settings = given.settings(AlignSettings)
    given.values = settings.text_defaults() | given.values
    text, reading = given.settings(TextSettings), given.settings(ReadSettings)
    scale, listed = scale_of(given), _listed(given.values.get("only_pairs"))
    room = Room(scale.budget.room, settings.constants().unit)

    inputs, references, shared_ids = compared_sets(documents, against, reading, against_field)
    sets = [inputs, references, Documents(given.values.get("ignore", []), "ignore", reading)]

    def in_memory(sets: Sets, intake: Intake) -> _Outcome:
        inputs, others, templates = (intake.admit(own.readings()) if own else None for own in sets)
        rules = settings.word_rules(text)
        corpus = load_corpus(inputs or (), others, templates or (), rules, scale.workers, room)
        corpus = replace(corpus, shared_ids=shared_ids)
        pairs = None if listed is None else resolve(listed, corpus, intake.skipped)
        return find_passages(corpus, settings, pairs, scale.workers), pairs

    def spilled(job: "Job", intake: Intake) -> _Outcome:
        from retold.passages.spilled.stages import find_stored_passages, store_corpus

        corpus = replace(store_corpus(job, sets, text, settings, intake), shared_ids=shared_ids)
        pairs = None if listed is None else resolve(listed, corpus, intake.skipped)
        return find_stored_passages(job, corpus, settings, pairs), pairs

    (passages, pairs), intake, job = within_budget(
        scale, sets, [text, settings, listed], room.bytes_a_character, in_memory, spilled
    )
    return Alignment(
        AlignRun(passages, settings, text, intake, None if pairs is None else len(pairs), job=job)
    )


def _listed(only_pairs: Any) -> list[ListedPair] | None:
    if only_pairs is None:
        return None
    if isinstance(only_pairs, os.PathLike):
        return listed_pairs(Path(only_pairs))
    if isinstance(only_pairs, str) or not isinstance(only_pairs, Iterable):
        raise SettingsError("only_pairs takes a Path, or pairs of ids such as [('a', 'b')].")
    return listed_pairs(only_pairs)
