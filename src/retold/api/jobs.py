"""The options of each function and command. Its signature, flags and help are made from these."""

from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from retold.classic.settings import CLOUD, REGIONS, TILE
from retold.complaints.settings import StoreSettings
from retold.duplicates.settings import DedupSettings
from retold.editions.settings import USUAL_ELEMENTS
from retold.leaks.settings import LeakSettings
from retold.model.option import OptionSpec, Table, declared, only, panel, unflagged, without
from retold.options.shared import (
    CONFIG,
    LISTENING,
    PAIR_LIMITS,
    PASSAGES,
    READING,
    SCALE,
    SERVING,
    STORING,
    TABLE_SIZES,
    THREADS,
    WORDS,
)
from retold.pictures.settings import PictureSettings
from retold.reprints.settings import TraceSettings
from retold.text.settings import ShingleSettings
from retold.trimming.settings import TrimSettings

Method = Literal["passages", "shingles", "tiles", "regions"]
_Names = Annotated[tuple[str, ...], Meta(min_length=1)]
NOT_CONTAINED = 3
"""An exit status of `retold compare`."""


def _table_file(help: str, instead: str) -> OptionSpec:
    return OptionSpec(help, form="path", keyword=False, instead=instead)


_TEXTS = WORDS | READING
_SHINGLES = declared(ShingleSettings, "Text")
_PASSAGES = PASSAGES | panel("Text", only(PASSAGES, *_SHINGLES)) | PAIR_LIMITS
_AGAINST = {
    "against": OptionSpec("Compare with this reference set or index only.", form="inputs"),
    "against_field": OptionSpec("Its text column, if not that of the inputs.", kind=_Names),
}
_FLAGGED = panel(
    "Passages",
    duplicates=_table_file("Write the pairs that PAIR's overmatch test flags.", "duplicates"),
)
_PAIRS = {"pairs": _table_file("Write every matching pair.", "pairs")}
_AFTER = {
    "after": OptionSpec("Earlier records or an index: matched, but never dropped.", form="inputs")
}
_KEEP = {
    "keep": _table_file(
        "Write the surviving records, with all their columns. FOLDER/ gets a file for each input.",
        "write_kept()",
    )
}

READ = READING
ALIGN = (
    panel(
        "Passages",
        _AGAINST,
        only_pairs=OptionSpec(
            "Compare only these pairs of ids or file names; in a file, two a line.",
            form="value or file",
            takes="Path | Iterable[Sequence[object]]",
        ),
    )
    | _PASSAGES
    | _FLAGGED
    | CONFIG
    | _TEXTS
    | SCALE
)
TRACE = (
    panel(
        "Reprints",
        declared(TraceSettings) | only(PASSAGES, "ignore"),
        copying=_table_file("Write who copies from whom among the series.", "copying"),
    )
    | CONFIG
    | _TEXTS
    | SCALE
)
CHECK = (
    panel(
        "Class",
        _AGAINST | only(PASSAGES, "ignore", "model"),
        against=replace(
            _AGAINST["against"], help="The sources: a reading list, earlier essays or an index."
        ),
        group_by=OptionSpec(
            "What a submission is. Default: a file, or a student's files from Moodle or Canvas.",
            kind=Literal["file", "folder"],
        ),
        preset=OptionSpec(
            "How loosely text may match.",
            kind=Literal["default", "paraphrase", "ocr", "meaning"],
            default="paraphrase",
        ),
        min_words=OptionSpec(
            "The shortest match.", kind=Annotated[int, Meta(ge=1, le=10**9)], default=8
        ),
        reports=OptionSpec(
            "Write a page for each student.",
            "DIR",
            "place",
            keyword=False,
            instead="write_reports()",
        ),
        sources=_table_file("Write each submission's sources and classmates.", "sources"),
    )
    | CONFIG
    | _TEXTS
)
DEDUP = (
    panel(
        "Near-duplicates",
        declared(DedupSettings) | _AGAINST | _AFTER | _PAIRS | _KEEP,
    )
    | CONFIG
    | _SHINGLES
    | _TEXTS
    | SCALE
)
TRIM = (
    panel(
        "Repeats",
        declared(TrimSettings) | _AGAINST | _KEEP,
        against=replace(_AGAINST["against"], help="Also cut what stands in this set or index."),
    )
    | CONFIG
    | _TEXTS
    | SCALE
)
DECONTAMINATE = (
    panel(
        "Leaks",
        _AGAINST | declared(LeakSettings) | only(PASSAGES, "model") | _KEEP,
        against=replace(_AGAINST["against"], help="A benchmark. Required."),
        items=_table_file("Write every item, with how many records hold it.", "items"),
    )
    | CONFIG
    | _TEXTS
    | SCALE
)
MINHASH = {
    "permutations": OptionSpec(
        "The numbers in a signature.", kind=Annotated[int, Meta(ge=1, le=65536)], default=128
    ),
    **_SHINGLES,
    **without(_TEXTS, ["metadata"]),
}
IMAGES = (
    panel(
        "Pictures",
        declared(PictureSettings) | _PAIRS | only(READING, "strict"),
        against=OptionSpec(
            "Compare with this reference set only.", form="inputs", takes="Pictures"
        ),
    )
    | CONFIG
    | THREADS
)

OF_METHOD: dict[Method, Table] = {
    "passages": only(_PASSAGES, "preset", "model", "min_words", "ngram", "ignore"),
    "shingles": only(CLOUD, "ngram", "min_ones", "max_zeros"),
    "tiles": only(TILE, "min_tile"),
    "regions": without(REGIONS, WORDS),
}
COMPARE = (
    panel(
        "Comparison",
        method=OptionSpec("How to match.", kind=Method, default="passages"),
        text=OptionSpec("A and B are the texts themselves, not files.", kind=bool, keyword=False),
        min_containment=OptionSpec(
            f"Exit with status {NOT_CONTAINED} if less than this share of A is in B.",
            kind=float,
            keyword=False,
            instead="containment_a",
        ),
    )
    | {
        name: replace(option, panel=f"For {method}")
        for method, options in OF_METHOD.items()
        for name, option in options.items()
    }
    | CONFIG
    | only(_PASSAGES, *_SHINGLES)
    | PAIR_LIMITS
    | _TEXTS
)
READ_FILE = CHECK | TRACE | TRIM | DECONTAMINATE | ALIGN | DEDUP | COMPARE
"""A job's settings file shows what that job reads."""

FIXED = only(_PASSAGES, "preset", *_SHINGLES) | WORDS | TABLE_SIZES
"""By an index's first `add`. Later calls may only repeat them."""
QUERY_DEFAULTS = (
    only(PASSAGES, "min_words")
    | unflagged(only(PASSAGES, "max_copies", "context", "series"))
    | PAIR_LIMITS
)
"""The first `add` stores them."""
_EXCLUDE = {
    "exclude": OptionSpec(
        "A stored document to leave out.", "ID", kind=tuple[str, ...], takes="str | Iterable[str]"
    )
}
_LIKENESS = only(DEDUP, "threshold", "measure", "no_symbols")
_REPLACE = OptionSpec(
    "Let a document replace another text that has its id.", kind=bool, default=False
)
INDEX_ADD = (
    panel("Index", replace=_REPLACE) | only(PASSAGES, "model") | QUERY_DEFAULTS | FIXED | READING
)
INDEX_QUERY = (
    without(_PASSAGES, ["within"]) | panel("Passages", _EXCLUDE) | _FLAGGED | FIXED | READING
)
INDEX_SIMILAR = (
    _LIKENESS
    | panel("Near-duplicates", _EXCLUDE)
    | FIXED
    | unflagged(only(FIXED, "preset"))
    | READING
)
INDEX_DEFAULTS = without(INDEX_QUERY | INDEX_SIMILAR, _EXCLUDE) | STORING
INDEX = INDEX_DEFAULTS | CONFIG
SERVE = (
    SERVING
    | unflagged(without(INDEX, _FLAGGED))
    | CONFIG
    | panel(
        "General", threads=replace(THREADS["threads"], help="Queries at once. Default: up to 8.")
    )
)

LINK_EDITIONS = (
    panel(
        "Editions",
        only(PASSAGES, "model"),
        preset=OptionSpec(
            "meaning also links rewritten and translated units.",
            kind=Literal["default", "meaning"],
            default="default",
        ),
        element=OptionSpec(
            "An XML element that is a unit, if not the project's. With l, a text's lines are.",
            kind=_Names,
            default=USUAL_ELEMENTS,
        ),
        project=OptionSpec("Keep the links here for review. Its decisions apply.", "DIR", "path"),
    )
    | CONFIG
    | _TEXTS
    | unflagged(only(READING, "metadata"))
)
WHO = panel("Review", who=OptionSpec("The reviewer's name. Default: the login name.", kind=str))
REVIEW = WHO | without(LISTENING, ["max_upload_mb"])
EXPORT = panel(
    "Export",
    copies=OptionSpec("Write copies of the editions that carry the generated ids.", "DIR", "path"),
)

MAIL_READ = only(READING, "strict", "max_document_mb", "threads")
MAIL_PLACE = panel(
    "Store",
    prefix=OptionSpec("What the keys in Redis start with.", "TEXT", kind=str, default="retold:"),
)
MAIL_STORE = MAIL_PLACE | panel(
    "Store",
    declared(StoreSettings),
    disposable=OptionSpec(
        "Add to a Redis that may lose complaints, or has lost some.", kind=bool, default=False
    ),
)
MAIL_SIMILAR = panel(
    "Store",
    only(DEDUP, "max_pairs"),
    threshold=OptionSpec("The least Dice coefficient. Default: the store's.", kind=float),
    classic=OptionSpec(
        "Print ComplaintGroup's lines: 12807 / 2445 == 60.9756", kind=bool, keyword=False
    ),
)
MAIL_FIND = panel(
    "Store",
    source_ip=OptionSpec("An address, or a network such as 192.0.2.0/24.", "IP", kind=str),
    sender=OptionSpec("An address or a domain.", "ADDRESS", kind=str),
)
MAIL_CAMPAIGNS = panel(
    "Store", min_size=OptionSpec("Leave out smaller campaigns.", kind=int, default=1)
)
MAIL_EXPIRE = panel(
    "Store", older_than=OptionSpec("Such as 30d. The units are s, m, h, d and w.", "AGE")
)
MAIL = MAIL_READ | MAIL_SIMILAR | MAIL_STORE | MAIL_FIND | MAIL_CAMPAIGNS | MAIL_EXPIRE
"""One settings file serves all the commands, and each takes what it has a flag for."""
