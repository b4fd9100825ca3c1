"""What the search server's routes take and give. No field names a file or holds a pattern."""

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


class Asking(msgspec.Struct, forbid_unknown_fields=True):
    TEXTS: ClassVar[tuple[str, ...]] = ("text",)
    """The fields for which a file may be uploaded."""

    def options(self, *others: str) -> dict[str, Any]:
        """The fields that are given, besides the texts and `others`."""
        fields = msgspec.structs.asdict(self)
        return {k: v for k, v in fields.items() if v is not None and k not in self.TEXTS + others}


class Query(Asking):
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


class Likeness(Asking):
    text: str | None = None
    id: str | None = None
    exclude: list[str] = []
    threshold: float | None = None
    measure: MeasureName | None = None
    no_symbols: bool | None = None


class TwoTexts(Asking):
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


class NewDocument(Asking):
    text: str | None = None
    id: Annotated[str, msgspec.Meta(min_length=1, max_length=1000)] | None = None
    metadata: dict[str, Any] = {}
    replace: bool = False


class Class(msgspec.Struct, forbid_unknown_fields=True):
    group_by: Literal["folder"] | None = None


class NewFiles(msgspec.Struct, forbid_unknown_fields=True):
    replace: str = "[]"
    """As JSON, since a form has room for only so many fields: the ids of the stored documents that
    the user has agreed to replace."""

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


_FIELDS = {name for kind in Asking.__subclasses__() for name in kind.__struct_fields__}
_LABELS = {"min_words": "“Shortest passage”", "min_similarity": "“Least similarity”"}


def in_request(named: Option | Command) -> str | None:
    """A client can set a request's fields, or ask whoever runs the server for more room."""
    if isinstance(named, Option) and named.name in _FIELDS:
        return f'"{named.name}"' + ("" if named.value is None else f": {json.dumps(named.value)}")
    return Phrase("the server's setting max_upload_mb") if named.name == "max_upload_mb" else None


def on_page(named: Option | Command) -> str | None:
    """The user of a page has its fields, and nothing else."""
    return _LABELS.get(named.name)


def terms_for(path: str) -> Terms:
    return on_page if path.startswith("/page/") else in_request


encoded = msgspec.json.Encoder(enc_hook=lambda value: worded(value, in_request)).encode
"""An answer as JSON, with its messages in a client's terms."""
encoded_for_page = msgspec.json.Encoder(enc_hook=lambda value: worded(value, on_page)).encode
