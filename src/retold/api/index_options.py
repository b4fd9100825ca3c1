"""Combines a call's options with the settings that an index has stored.

The first `add` fixes some options for good, and stores others as defaults that a call may override.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from retold.api import jobs
from retold.api.models import model_for
from retold.index.settings import IndexSettings, TableSettings
from retold.model.option import Table, without
from retold.options.given import Options, Settings
from retold.passages.settings import AlignSettings
from retold.readers.document import ReadSettings
from retold.text.settings import TextSettings

if TYPE_CHECKING:
    from retold.meaning.model import Model


def call_options(arguments: Mapping[str, Any], table: Table, method: str) -> Options:
    """Check the options of one method, which takes those in `table`.

    An option that belongs to another method is refused as not applying, rather than as unknown.
    """
    given = Options(arguments, jobs.INDEX_DEFAULTS | table)
    given.refuse(without(jobs.INDEX_DEFAULTS, table), f"does not apply to {method}. Leave it out")
    return given


def new_settings(given: Options) -> IndexSettings:
    """Return the settings that the first `add` stores."""
    from retold.classic.pair import text_defaults  # opening an index needs no Numba

    align = given.settings(AlignSettings)
    text = given.settings(TextSettings, **text_defaults(align))
    model = model_for(given, align.preset)
    return IndexSettings(text, align, given.settings(TableSettings), model.name if model else None)


def model(given: Options, stored: IndexSettings) -> "Model | None":
    return model_for(given, stored.align.preset, stored.model)


def refuse_conflicts(given: Options, stored: IndexSettings) -> None:
    """Refuse any fixed option that is given with another value than the stored one."""
    if given.values.keys() & jobs.FIXED.keys():
        asked = (
            _overridden(given, settings) for settings in (stored.text, stored.align, stored.tables)
        )
        stored.refuse_conflicts(IndexSettings(*asked), given.values)  # type: ignore[arg-type]


def refuse_other_defaults(given: Options, stored: IndexSettings) -> None:
    """Refuse a later `add` that tries to change the stored defaults for queries."""
    asked = _overridden(given, stored.align)
    given.refuse(
        [n for n in jobs.QUERY_DEFAULTS if getattr(asked, n) != getattr(stored.align, n)],
        "is stored only by the first add. Give it to the query",
    )


def align_settings(given: Options, stored: IndexSettings) -> AlignSettings:
    """Return the aligner's settings for a query. The kind of shingle is always the stored one."""
    return replace(
        _overridden(given, stored.align), ngram=stored.align.ngram, unit=stored.align.unit
    )


def read_settings(given: Options, stored: IndexSettings) -> ReadSettings:
    """Return the reading settings for a call, with the tags that the index was created with."""
    tags = {"start_tags": stored.text.start_tags, "omit_tags": stored.text.omit_tags}
    return replace(given.settings(ReadSettings), **tags)


def _overridden(given: Options, stored: Settings) -> Settings:
    """Return a copy of `stored` in which the given options replace their fields."""
    asked, names = given.settings(type(stored)), given.values.keys() & stored.__struct_fields__
    return replace(stored, **{name: getattr(asked, name) for name in names})
