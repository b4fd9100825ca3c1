"""Lists the options of each function and command. Signatures, flags and help are made from these.

Each constant is a table of options by name. Tables are merged with `|`, where the right side wins,
and `panel` sets the heading under which `--help` shows an option.
"""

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
    INDEX_STORAGE,
    LISTENING,
    PAIR_LIMITS,
    PASSAGES,
    READING,
    SCALE,
    SERVING,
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
"""The exit status of `retold compare` when less of A is in B than `min_containment` asks."""


def _table_file(help: str, instead: str) -> OptionSpec:
    """Declare a flag for an output file. Python callers use the result's member `instead`."""
    return OptionSpec(help, form="path", keyword=False, instead=instead)


_TEXTS = WORDS | READING
_SHINGLES = declared(ShingleSettings, "Text")
_PASSAGES = PASSAGES | panel("Text", only(PASSAGES, *_SHINGLES)) | PAIR_LIMITS
_AGAINST = {
    "against": OptionSpec(
        "Compare the inputs only with these documents or this index, and not with each other.",
        form="inputs",
    ),
    "against_field": OptionSpec(
        "The text column of the reference documents, if it differs from that of the inputs.",
        kind=_Names,
    ),
}
_FLAGGED = panel(
    "Passages",
    duplicates=_table_file(
        "Write the pairs of documents that PAIR's overmatch test, if it is on, flags as "
        "duplicates instead of aligning them.",
        "duplicates",
    ),
)
_PAIRS = {"pairs": _table_file("Write every matching pair to this file.", "pairs")}
_AFTER = {
    "after": OptionSpec(
        "Also drop inputs that match these earlier records or this index. The earlier records "
        "are never dropped or written.",
        form="inputs",
    )
}
_KEEP = {
    "keep": _table_file(
        "Write the records that are kept, with all their columns. Give FOLDER/ to get one file "
        "for each input file.",
        "write_kept()",
    )
}

READ = READING
ALIGN = (
    panel(
        "Passages",
        _AGAINST,
        only_pairs=OptionSpec(
            "Compare only these pairs of documents. The file has two ids or file names a line.",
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
        declared(TraceSettings),
        ignore=replace(
            PASSAGES["ignore"],
            help="Never count the text of these documents as a match, such as a masthead.",
        ),
        copying=_table_file(
            "Write a table of how often each series, such as a paper, copies from another.",
            "copying",
        ),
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
            _AGAINST["against"],
            help="The sources to check against: a reading list, earlier essays or an index.",
        ),
        group_by=OptionSpec(
            "Treat each file, or each folder, as one submission. Default: each file, or each "
            "student's files in a download from Moodle or Canvas.",
            kind=Literal["file", "folder"],
        ),
        preset=OptionSpec(
            "The kind of reuse to look for.",
            kind=Literal["default", "paraphrase", "ocr", "meaning"],
            default="paraphrase",
        ),
        min_words=OptionSpec(
            "The fewest words in a match.", kind=Annotated[int, Meta(ge=1, le=10**9)], default=8
        ),
        set_aside=OptionSpec(
            "Do not count what was unticked on the class's page, which saves this file.",
            form="path",
            kind=str | None,
        ),
        reports=OptionSpec(
            "Write an HTML report for each student into this folder.",
            "DIR",
            "place",
            keyword=False,
            instead="write_reports()",
        ),
        sources=_table_file(
            "Write a table of how much of each submission matches each source and classmate.",
            "sources",
        ),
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
        against=replace(
            _AGAINST["against"], help="Also cut text that occurs in these documents or this index."
        ),
    )
    | CONFIG
    | _TEXTS
    | SCALE
)
DECONTAMINATE = (
    panel(
        "Leaks",
        _AGAINST | declared(LeakSettings) | only(PASSAGES, "model") | _KEEP,
        against=replace(
            _AGAINST["against"], help="The benchmark whose items to look for. Required."
        ),
        against_field=replace(
            _AGAINST["against_field"],
            help="The text column of the benchmark, if it differs from that of the inputs.",
        ),
        items=_table_file(
            "Write a table of all benchmark items, with how many records contain each.", "items"
        ),
    )
    | CONFIG
    | _TEXTS
    | SCALE
)
MINHASH = {
    "permutations": OptionSpec(
        "How many numbers each signature has.",
        kind=Annotated[int, Meta(ge=1, le=65536)],
        default=128,
    ),
    **_SHINGLES,
    **without(_TEXTS, ["metadata"]),
}
IMAGES = (
    panel(
        "Pictures",
        declared(PictureSettings) | _PAIRS | only(READING, "strict"),
        against=OptionSpec(
            "Compare the inputs only with these pictures, and not with each other.",
            form="inputs",
            takes="Pictures",
        ),
    )
    | CONFIG
    | THREADS
)

METHOD_OPTIONS: dict[Method, Table] = {
    "passages": only(_PASSAGES, "preset", "model", "min_words", "ngram", "ignore"),
    "shingles": only(CLOUD, "ngram", "min_ones", "max_zeros"),
    "tiles": only(TILE, "min_tile"),
    "regions": without(REGIONS, WORDS),
}
"""For each method of `compare`, the options that apply to it and not to all."""
COMPARE = (
    panel(
        "Comparison",
        method=OptionSpec("The matching algorithm.", kind=Method, default="passages"),
        text=OptionSpec(
            "Treat A and B as the texts themselves, not as file names.", kind=bool, keyword=False
        ),
        min_containment=OptionSpec(
            f"Exit with status {NOT_CONTAINED} if less than this share of A, from 0 to 1, is in B.",
            kind=float,
            keyword=False,
            instead="containment_a",
        ),
    )
    | {
        name: replace(option, panel=f"For {method}")
        for method, options in METHOD_OPTIONS.items()
        for name, option in options.items()
    }
    | CONFIG
    | only(_PASSAGES, *_SHINGLES)
    | PAIR_LIMITS
    | _TEXTS
)
READ_FILE = CHECK | TRACE | TRIM | DECONTAMINATE | ALIGN | DEDUP | COMPARE
"""What a settings file for `retold read` may hold: any job's options, so that the command can show
the text as that job reads it."""

FIXED = only(_PASSAGES, "preset", *_SHINGLES) | WORDS | TABLE_SIZES
"""The options that an index's first `add` fixes. Later calls may give only the same values."""
QUERY_DEFAULTS = (
    only(PASSAGES, "min_words")
    | unflagged(only(PASSAGES, "max_copies", "context", "series"))
    | PAIR_LIMITS
)
"""The options that an index's first `add` stores as defaults for queries."""
_EXCLUDE = {
    "exclude": OptionSpec(
        "Leave the stored document with this id out of the search.",
        "ID",
        kind=tuple[str, ...],
        takes="str | Iterable[str]",
    )
}
_SIMILARITY = only(DEDUP, "threshold", "measure", "no_symbols")
_REPLACE = OptionSpec(
    "Replace a stored document that has the same id but another text.", kind=bool, default=False
)
INDEX_ADD = (
    panel("Index", replace=_REPLACE) | only(PASSAGES, "model") | QUERY_DEFAULTS | FIXED | READING
)
INDEX_QUERY = (
    without(_PASSAGES, ["within"]) | panel("Passages", _EXCLUDE) | _FLAGGED | FIXED | READING
)
INDEX_SIMILAR = (
    _SIMILARITY
    | panel("Near-duplicates", _EXCLUDE)
    | FIXED
    | unflagged(only(FIXED, "preset"))
    | READING
)
INDEX_DEFAULTS = without(INDEX_QUERY | INDEX_SIMILAR, _EXCLUDE) | INDEX_STORAGE
INDEX = INDEX_DEFAULTS | CONFIG
SERVE = (
    SERVING
    | unflagged(without(INDEX, _FLAGGED))
    | CONFIG
    | panel(
        "General",
        threads=replace(
            THREADS["threads"],
            help="How many queries to answer at once. Default: one for each core, up to 8.",
        ),
    )
)

LINK_EDITIONS = (
    panel(
        "Editions",
        only(PASSAGES, "model"),
        preset=OptionSpec(
            "Choose meaning to also link rewritten and translated units.",
            kind=Literal["default", "meaning"],
            default="default",
        ),
        element=OptionSpec(
            "The XML element to link as a unit. For plain text, l links lines instead of "
            "paragraphs. A project remembers this choice.",
            kind=_Names,
            default=USUAL_ELEMENTS,
        ),
        project=OptionSpec(
            "Save the links in this folder for review. Decisions already made there are kept.",
            "DIR",
            "path",
        ),
    )
    | CONFIG
    | _TEXTS
    | unflagged(only(READING, "metadata"))
)
WHO = panel(
    "Review",
    who=OptionSpec("The name to record decisions under. Default: the login name.", kind=str),
)
REVIEW = WHO | without(LISTENING, ["max_upload_mb"])
EXPORT = panel(
    "Export",
    copies=OptionSpec(
        "If ids had to be generated, write copies of the editions with those ids into this folder.",
        "DIR",
        "path",
    ),
)

MAIL_READ = only(READING, "strict", "max_document_mb", "threads")
MAIL_PREFIX = panel(
    "Store",
    prefix=OptionSpec(
        "The prefix of the store's keys in Redis.", "TEXT", kind=str, default="retold:"
    ),
)
MAIL_STORE = MAIL_PREFIX | panel(
    "Store",
    declared(StoreSettings),
    disposable=OptionSpec(
        "Allow adding to a Redis that may lose complaints, or has lost some.",
        kind=bool,
        default=False,
    ),
)
MAIL_SIMILAR = panel(
    "Store",
    only(DEDUP, "max_pairs"),
    threshold=OptionSpec(
        "List only pairs with at least this Dice coefficient. Default: the store's threshold.",
        kind=float,
    ),
    classic=OptionSpec(
        "Print lines in ComplaintGroup's format: 12807 / 2445 == 60.9756", kind=bool, keyword=False
    ),
)
MAIL_FIND = panel(
    "Store",
    source_ip=OptionSpec(
        "Find messages sent from this IP address, or from a network such as 192.0.2.0/24.",
        "IP",
        kind=str,
    ),
    sender=OptionSpec("Find messages from this email address or domain.", "ADDRESS", kind=str),
)
MAIL_CAMPAIGNS = panel(
    "Store",
    min_size=OptionSpec(
        "List only campaigns with at least this many complaints.", kind=int, default=1
    ),
)
MAIL_EXPIRE = panel(
    "Store",
    older_than=OptionSpec(
        "Remove complaints older than this, such as 30d. The units are s, m, h, d and w. Required.",
        "AGE",
    ),
    dry_run=OptionSpec(
        "Count the complaints that would be removed, and remove none.", kind=bool, default=False
    ),
)
MAIL = MAIL_READ | MAIL_SIMILAR | MAIL_STORE | MAIL_FIND | MAIL_CAMPAIGNS | MAIL_EXPIRE
"""What a settings file for the mail commands may hold. Each uses the options that it has flags for.
"""
