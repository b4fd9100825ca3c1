"""The bodies of the search server's requests and responses, and how its messages name options.

For safety, no field of a request names a file or holds a regular expression.
"""

import json
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from retold.api.jobs import Method
from retold.duplicates.settings import MeasureName
from retold.model.errors import InputError
from retold.model.problems import Command, Option, Phrase, Terms, worded
from retold.passages.settings import PresetName
from retold.results.alignment import Overmatch, Passage
from retold.results.comparison import Match
from retold.results.groups import Pair
from retold.results.index import Entry

_Small = Annotated[int, msgspec.Meta(ge=0, le=1000)]


class RequestFields(msgspec.Struct, forbid_unknown_fields=True):
    """The base of the requests that carry texts."""

    TEXTS: ClassVar[tuple[str, ...]] = ("text",)
    """The fields for which a file may be uploaded."""

    def options(self, *others: str) -> dict[str, Any]:
        """Return the fields that were given, except the texts and `others`."""
        fields = msgspec.structs.asdict(self)
        return {k: v for k, v in fields.items() if v is not None and k not in self.TEXTS + others}


class Query(RequestFields):
    text: str | None = None
    id: str | None = None
    exclude: list[str] = []
    min_words: int | None = None
    min_similarity: float | None = None
    context: _Small | None = None
    min_bilateral_overlap: float | None = None
    min_unilateral_overlap: float | None = None
    max_gap: _Small | None = None
    min_pair_shingles: int | None = None
    check_overmatch: bool | None = None
    max_doc_shingles_matches: int | None = None
    max_doc_percent_matches: float | None = None
    min_doc_length_match_test: int | None = None


class Likeness(RequestFields):
    text: str | None = None
    id: str | None = None
    exclude: list[str] = []
    threshold: float | None = None
    measure: MeasureName | None = None
    no_symbols: bool | None = None


class TwoTexts(RequestFields):
    TEXTS = ("a", "b")
    a: str | None = None
    b: str | None = None
    method: Method | None = None
    preset: PresetName | None = None
    min_words: int | None = None
    ngram: int | None = None
    min_ones: int | None = None
    max_zeros: int | None = None
    min_tile: int | None = None


class NewDocument(RequestFields):
    text: str | None = None
    id: Annotated[str, msgspec.Meta(min_length=1, max_length=1000)] | None = None
    metadata: dict[str, Any] = {}
    replace: bool = False


class Class(msgspec.Struct, forbid_unknown_fields=True):
    group_by: Literal["folder"] | None = None


class NewFiles(msgspec.Struct, forbid_unknown_fields=True):
    replace: str = "[]"
    """The ids of the stored documents that the user has agreed to replace. They are one JSON list,
    because a form may have only so many fields."""

    def to_replace(self) -> set[str]:
        try:
            return msgspec.json.decode(self.replace, type=set[str])
        except msgspec.DecodeError as error:
            raise InputError(f"Cannot use the request: {error}.") from None


class Sources(msgspec.Struct):
    passages: list[Passage]
    duplicates: list[Overmatch]
    words: int
    reused: float
    notes: list[str]


class Similar(msgspec.Struct):
    pairs: list[Pair]
    notes: list[str]


class Compared(msgspec.Struct):
    a: str
    b: str
    method: Method
    containment_a: float
    containment_b: float
    a_tokens: int
    b_tokens: int
    matches: list[Match]
    notes: list[str]


class Entries(msgspec.Struct):
    documents: list[Entry]
    total: int


class Stored(msgspec.Struct):
    id: str
    text: str
    metadata: dict[str, Any]


class Removed(msgspec.Struct):
    removed: str


_FIELDS = {name for kind in RequestFields.__subclasses__() for name in kind.__struct_fields__}
_LABELS = {"min_words": "“Shortest passage”", "min_similarity": "“Least similarity”"}


def in_request(named: Option | Command) -> str | None:
    """Name an option for a client of the API. Return None if the client cannot set it.

    The limit on uploads is named too, since the client can ask the server's operator to raise it.
    """
    if isinstance(named, Option) and named.name in _FIELDS:
        return f'"{named.name}"' + ("" if named.value is None else f": {json.dumps(named.value)}")
    return Phrase("the server's setting max_upload_mb") if named.name == "max_upload_mb" else None


def on_page(named: Option | Command) -> str | None:
    """Name an option by its label on the search page. Return None if it has no field there."""
    return _LABELS.get(named.name)


def terms_for(path: str) -> Terms:
    """Choose how messages name options, for a response to a request for `path`."""
    return on_page if path.startswith("/page/") else in_request


encoded = msgspec.json.Encoder(enc_hook=lambda value: worded(value, in_request)).encode
"""Encodes a response as JSON, with its messages worded for a client of the API."""
encoded_for_page = msgspec.json.Encoder(enc_hook=lambda value: worded(value, on_page)).encode
