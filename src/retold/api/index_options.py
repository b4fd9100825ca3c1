"""The options of an index: those that the first `add` fixes, and those that a call may vary."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec.structs import replace

from retold.api.options import AlignOptions, Options, Settings, TableOptions
from retold.index.settings import IndexSettings, TableSettings
from retold.passages.presets import PresetName
from retold.passages.settings import AlignSettings
from retold.readers.collection import Collection
from retold.readers.document import ReadSettings
from retold.text.settings import TextSettings


class IndexOptions(AlignOptions, TableOptions, total=False):
    preset: PresetName
    min_words: int
    max_copies: int
    context: int
    series: str
    ignore: Collection
    threshold: float
    measure: Literal["jaccard", "dice", "containment"]
    no_symbols: bool


OPTION_NAMES = frozenset({*IndexOptions.__annotations__, "data_directory", "document_queue"})
FIXED = frozenset(
    {"preset", "unit", "ngram", *TextSettings.__struct_fields__, *TableSettings.__struct_fields__}
)


def options_of(values: Mapping[str, Any]) -> Options:
    return Options(values, None, OPTION_NAMES)


def new_settings(given: Options) -> IndexSettings:
    align = given.settings(AlignSettings)
    text = options_of(align.text_defaults() | given.values).settings(TextSettings)
    return IndexSettings(text, align, given.settings(TableSettings))


def refuse_conflicts(given: Options, stored: IndexSettings) -> None:
    if not FIXED.isdisjoint(given.values):
        asked = (_over(given, own) for own in (stored.text, stored.align, stored.tables))
        stored.refuse_conflicts(IndexSettings(*asked), given.values)  # type: ignore[arg-type]


def aligning(given: Options, stored: IndexSettings) -> AlignSettings:
    return replace(_over(given, stored.align), ngram=stored.align.ngram, unit=stored.align.unit)


def reading(given: Options, stored: IndexSettings) -> ReadSettings:
    tags = {"start_tags": stored.text.start_tags, "omit_tags": stored.text.omit_tags}
    return replace(given.settings(ReadSettings), **tags)


def _over(given: Options, stored: Settings) -> Settings:
    asked, names = given.settings(type(stored)), given.values.keys() & stored.__struct_fields__
    return replace(stored, **{name: getattr(asked, name) for name in names})
