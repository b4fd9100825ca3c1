"""Reads the column by which `prefer` ranks the documents of a group."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import numpy as np

from retold.model.arrays import Floats
from retold.model.document import Document
from retold.model.errors import InputError
from retold.model.problems import Option
from retold.readers.fields import ABSENT, is_missing, value_at
from retold.runtime.parts import Contents
from retold.store.reading import Segments

# With three digits after it, a comma may as well set off thousands.
_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")
_MONTH = re.compile(r"\d{4}-\d\d")
_NO_VALUE = ("", "-", "na", "n/a", "#n/a", "null", "none")
_TRUTH = {"true": 1.0, "false": 0.0}


def values_of(documents: Sequence[Document], column: str, id_field: str) -> Contents:
    """Returns the column as numbers, with NaN for none, and the first value that is no number.

    That fault is only noted, not raised, since a reference need not have the column.
    """
    values, fault = np.full(len(documents), np.nan), ""
    for number, document in enumerate(documents):
        value = document.id if column == id_field else value_at(document.metadata, column)
        if (found := _number(value)) is not None:
            values[number] = found
        elif not fault:
            fault = f"{document.place}: {column} is {str(value)[:40]!r}"
    return {"preference": values, "fault": fault}


def ranks_of(segments: Segments, prefer: str) -> Floats:
    """Returns a sort key for each document, of which the lowest is kept.

    A document without a value has NaN, and so comes last. Raises if an input has a value that is no
    number, or if no input has any.
    """
    inputs, (order, _, column) = segments.sets[0], prefer.partition(":")
    for name in segments.names[: segments.bounds.searchsorted(inputs.stop)]:
        if fault := segments.work[name].value("fault", str):
            raise InputError(
                f"{fault}, but ", Option("prefer"), " needs a number such as 0.5, or YYYY-MM-DD."
            )
    values = segments.column("preference")
    if inputs and np.isnan(values[: inputs.stop]).all():
        raise InputError(
            f"No record has a value for {column!r}, which ", Option("prefer"), " names."
        )
    return -values if order == "max" else values


def _number(value: Any) -> float | None:
    """Returns a number, date or truth value as a float: NaN if missing, None for anything else."""
    if value is ABSENT or is_missing(value):
        return math.nan
    if isinstance(value, int | float | Decimal | np.number):
        return float(value)
    if not isinstance(value, str | date):
        return None
    if (text := unicodedata.normalize("NFKC", str(value)).strip()).lower() in _NO_VALUE:
        return math.nan
    with suppress(ValueError):
        return float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    with suppress(ValueError):
        time = datetime.fromisoformat(f"{text}-01" if _MONTH.fullmatch(text) else text)
        return _in_years(time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC))
    return _TRUTH.get(text.lower())


def _in_years(time: datetime) -> float:
    """Returns the year with a fraction, so that a date compares with a bare year."""
    return time.year + (time - datetime(time.year, 1, 1, tzinfo=UTC)).total_seconds() / 86_400 / 367
