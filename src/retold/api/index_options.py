"""The options of an index: those that the first `add` fixes, and those that a call may vary."""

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


def of_call(arguments: Mapping[str, Any], table: Table, method: str) -> Options:
    """An index holds defaults for all its methods, but a call takes only what it uses."""
    given = Options(arguments, jobs.INDEX_DEFAULTS | table)
    given.refuse(without(jobs.INDEX_DEFAULTS, table), f"does not apply to {method}. Leave it out")
    return given


def new_settings(given: Options) -> IndexSettings:
    from retold.classic.pair import text_defaults  # opening an index needs no Numba

    align = given.settings(AlignSettings)
    text = given.settings(TextSettings, **text_defaults(align))
    model = model_for(given, align.preset)
    return IndexSettings(text, align, given.settings(TableSettings), model.name if model else None)


def model(given: Options, stored: IndexSettings) -> "Model | None":
    return model_for(given, stored.align.preset, stored.model)


def refuse_conflicts(given: Options, stored: IndexSettings) -> None:
    if given.values.keys() & jobs.FIXED.keys():
        asked = (_over(given, own) for own in (stored.text, stored.align, stored.tables))
        stored.refuse_conflicts(IndexSettings(*asked), given.values)  # type: ignore[arg-type]


def refuse_other_defaults(given: Options, stored: IndexSettings) -> None:
    asked = _over(given, stored.align)
    given.refuse(
        [n for n in jobs.QUERY_DEFAULTS if getattr(asked, n) != getattr(stored.align, n)],
        "is stored only by the first add. Give it to the query",
    )


def aligning(given: Options, stored: IndexSettings) -> AlignSettings:
    return replace(_over(given, stored.align), ngram=stored.align.ngram, unit=stored.align.unit)


def reading(given: Options, stored: IndexSettings) -> ReadSettings:
    tags = {"start_tags": stored.text.start_tags, "omit_tags": stored.text.omit_tags}
    return replace(given.settings(ReadSettings), **tags)


def _over(given: Options, stored: Settings) -> Settings:
    asked, names = given.settings(type(stored)), given.values.keys() & stored.__struct_fields__
    return replace(stored, **{name: getattr(asked, name) for name in names})
