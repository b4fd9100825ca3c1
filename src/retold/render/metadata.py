"""Summarises a document in a line or two, by its metadata or by its opening words."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from retold.readers.dates import CONVENTION, FILE_CREATED
from retold.readers.fields import find_column
from retold.results.wording import shortened

_MAIN_FIELDS = ("title", "author", "date", "url")
_MOST_VALUES = 4
_OPENING_CHARACTERS = 200
_LONGEST_VALUE, _LONGEST_MAIN_VALUE = 80, 5000
_TIME_OF_DAY = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T ]\d\d:\S*$")


def without_time(written_date: str) -> str:
    return _TIME_OF_DAY.sub("", written_date)


def described(metadata: Mapping[str, Any], besides: Iterable[str] = ()) -> str:
    """Join title, author, date and other short values into a line, without the fields `besides`."""
    first = [column for name in _MAIN_FIELDS if (column := find_column(metadata, name))]
    # Values are shown without their names, and these two fields would then mislead.
    left_out = {FILE_CREATED, CONVENTION, *(find_column(metadata, name) for name in besides)}
    values = [
        shortened(without_time(str(value)), _LONGEST_VALUE)
        for name in dict.fromkeys([*first, *metadata])
        if name not in left_out
        and isinstance(value := metadata[name], str | int | float | date)
        and 0 < len(str(value)) <= (_LONGEST_MAIN_VALUE if name in first else _LONGEST_VALUE)
    ]
    return " · ".join(values[:_MOST_VALUES])


def opening(text: str) -> str:
    words = " ".join(text[: 10 * _OPENING_CHARACTERS].split())
    return words if len(words) <= _OPENING_CHARACTERS else words[:_OPENING_CHARACTERS] + "…"
