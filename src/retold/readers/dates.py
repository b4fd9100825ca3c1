"""Puts dates in order, as catalogues, headers and people write them; and writes our own."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from retold.readers.rows import find_column

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = re.compile(r"(-?\d{3,4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?(?:[T ](\d\d:[\d:]+)\S*)?")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_DAY = re.compile(r"(?<![\d:])\d\d?(?![\d:])")
_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})", re.IGNORECASE | re.ASCII)


def iso_time(in_utc: datetime) -> str:
    return in_utc.strftime("%Y-%m-%dT%H:%M:%SZ")


def date_of(metadata: Mapping[str, Any]) -> tuple[int, int, int, str] | None:
    """Year, month, day and time, with 0 for what is unknown. Of 3/4/1865 that is all but 1865."""
    column = find_column(metadata, "date") or find_column(metadata, "year")
    written = str(metadata[column]).strip() if column else ""
    if parts := _YEAR_FIRST.fullmatch(written):
        return int(parts[1]), int(parts[2] or 0), int(parts[3] or 0), parts[4] or ""
    if not (year := _YEAR.search(written)):
        return None
    if not (month := _MONTH.search(written)):
        return int(year[0]), 0, 0, ""
    day = _DAY.search(written)
    return int(year[0]), _MONTHS.index(month[1].casefold()) + 1, int(day[0]) if day else 0, ""
