"""Parses dates as catalogues, programs and people write them, and formats dates for output.

One written date may have several *meanings*, each under its own *convention*: 3/4/1865 is in April
if the day comes first, and in March if the month does. `date_columns.py` chooses among them.
A year of two digits has a meaning in each of several centuries.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

from retold.model.document import Document
from retold.readers.fields import written_field

DAY_FIRST, MONTH_FIRST = "day first", "month first"
FILE_CREATED = "file_created"
"""The metadata field for when a file or its template was made, which is not its text's date."""
CONVENTION = "date_convention"
"""The metadata field that says how to read an ambiguous date, for use without its column."""

Meanings = Mapping[str, float]
"""For each convention, the likeliest first, the Unix time at which the date begins. A date that
needs no convention has the key "".
"""

DAY = 86_400
"""The seconds in a day."""
_EPOCH = date(1970, 1, 1).toordinal()
_DAYS_IN_400_YEARS = 146_097
"""The calendar repeats after this, which lets years that `datetime` lacks be shifted into range."""
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal() - _EPOCH
# Bare digits are taken for a date, or for a Unix time, only if that falls in these years.
# `_SECONDS` is the same range in Unix time.
_YEARS = range(1000, 2200)
_SECONDS = range(-30_610_224_000, 7_258_118_400)
_ZONES = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "msk": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
"""Each time zone's hours ahead of UTC."""
_MAX_DATE_LENGTH = 200
_SHORT_YEAR_FIRST = "short year first"
_EARLIER_CENTURIES = 6
_CENTURIES_BACK = "; centuries back: "
"""Joins a convention and a number, to name a meaning of a two-digit year other than the latest."""

_NUMBER = re.compile(r"[-+]?\d{1,20}(\.\d+)?(e\+?\d\d?)?")
_TIME = re.compile(
    r"(?:(?<![\d:])|(?<=/\d{4}:))(?P<hour>\d\d?)"
    r"(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?!\d)|(?=\s*[ap]\.?m\b))"
    rf"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?:(?P<zone>{'|'.join(_ZONES)})\b)?\s*"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d:]))?"
)
"""Matches a time of day, such as 14:30, 14h30, 2 p.m. or 14:30:05.5, with any zone and offset."""
_BC = re.compile(r"^-\d{3}|(?<![a-z])b\.?c(\.?e)?\b")
_AD = re.compile(r"\b(a\.?d|c\.?e)\b")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{3,4})\D{1,2}(\d\d?)(?!\d)(?:\D{1,2}(\d\d?)(?!\d))?")
_STARTS_WITH_YEAR = re.compile(r"\d{4}")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)[-/. ]+(\d\d?)[-/., ']+(\d{2,4})(?!\d)")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/. ]+(\d{4})")

# One line for each month, in English, German, Dutch, Scandinavian, French, Spanish, Portuguese,
# Italian, Latin, Polish, Turkish and Russian. The names have no diacritics, and are in the forms
# that they take in a date.
_MONTH_NAMES = """\
january januar janner januari janvier enero janeiro gennaio ianuarii stycznia ocak января январь
february februar februari fevrier febrero fevereiro febbraio februarii lutego subat февраля февраль
march marz maerz mrz maart mrt marts mars marzo marco martii marca mart марта
april avril abril aprile aprilis kwietnia nisan апреля апрель
may mai mei maj mayo maio maggio maii maja mayıs мая маи
june juni juin junio junho giugno junii iunii czerwca haziran июня июнь
july juli juillet julio julho luglio julii iulii lipca temmuz июля июль
august augustus augusti aout agosto sierpnia agustos августа
september septembre septiembre setiembre setembro settembre septembris wrzesnia eylul сентября \
сентябрь
october oktober octobre octubre outubro ottobre octobris pazdziernika ekim октября октябрь
november novembre noviembre novembro novembris listopada kasım ноября ноябрь
december dezember desember decembre diciembre dezembro dicembre decembris grudnia aralık декабря \
декабрь"""
_SHORTEST_NAME = 3
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES.splitlines(), 1)
    for name in names.split()
    for length in range(_SHORTEST_NAME, len(name) + 1)
}
"""The month's number for each name, and for each abbreviation of three letters or more."""
_ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_ROMAN_MONTH = re.compile(rf"\d[-/. ]+({'|'.join(_ROMAN_MONTHS)})[-/. ]+\d")
_TUESDAY = re.compile(r"mar[.,]* \d\d? ")


def iso_time(in_utc: datetime) -> str:
    return in_utc.strftime("%Y-%m-%dT%H:%M:%SZ")


def iso_day(time: float) -> str:
    """Format the day of a Unix time as YYYY-MM-DD, even before the year 1. Infinity gives ""."""
    if math.isinf(time):
        return ""
    cycles, days = divmod(int(time // DAY) + _EPOCH - 1, _DAYS_IN_400_YEARS)
    day = date.fromordinal(days + 1)
    return f"{day.year + 400 * cycles:04}-{day:%m-%d}"


def written_date(metadata: Mapping[str, Any]) -> str:
    """Return the date as the metadata has it, or "" if it has none.

    That is the field `date`; failing that, `year` followed by any `month` and `day`.
    """

    def field(name: str) -> str:
        return written_field(metadata, name).removesuffix(".0")  # a float that was saved as text

    if written := field("date"):
        return written
    year = field("year")
    return f"{year} {field('month')} {field('day')}".strip() if year else ""


def any_dated(documents: Iterable[Document]) -> bool:
    return any(document.metadata and written_date(document.metadata) for document in documents)


def meanings_in(metadata: Mapping[str, Any]) -> Meanings:
    """Return the meanings of the metadata's date, as far as its `CONVENTION` field allows them."""
    meanings, settled = _in_each_century(written_date(metadata)), str(metadata.get(CONVENTION))
    if settled not in meanings:
        return meanings
    return {key: start for key, start in meanings.items() if settled in (key, without_century(key))}


def without_century(convention: str) -> str:
    """Return the convention that differs only in taking the latest century."""
    return convention.partition(_CENTURIES_BACK)[0]


def has_short_year(meanings: Meanings) -> bool:
    return any(_CENTURIES_BACK in convention for convention in meanings)


@lru_cache(4096)
def _in_each_century(written: str) -> Meanings:
    """Return a date's meanings and, if its year has two digits, those in earlier centuries."""
    latest = meanings_of(written)
    short = [_SHORT_YEAR_FIRST] if _SHORT_YEAR_FIRST in latest else []
    if latest and not _STARTS_WITH_YEAR.match(written):
        text = _TIME.sub(" ", written[:_MAX_DATE_LENGTH].casefold(), 1)
        numbers = re.findall(r"\d+", text)
        has_era = _BC.search(text) or _AD.search(text)
        if len(numbers) > 1 and max(map(len, numbers)) <= 2 and not has_era:
            short = [] if _NUMBER.fullmatch(text) else list(latest)
    meanings = dict(latest)
    for convention in short:
        year, month, day = map(int, iso_day(latest[convention]).rsplit("-", 2))
        for back in range(1, _EARLIER_CENTURIES + 1):
            start = (_start_of(year - 100 * back, month, day) or 0) + latest[convention] % DAY
            meanings[f"{convention}{_CENTURIES_BACK}{back}"] = start
    return meanings


@lru_cache(4096)
def meanings_of(written: str) -> Meanings:
    """Return all that a written date may mean, which is nothing if it is not a date.

    A time without a zone is taken to be in UTC.
    """
    text = written[:_MAX_DATE_LENGTH].casefold().replace("−", "-")
    # A date needs a digit other than 0, because databases write 0000-00-00 for a missing one.
    if not re.search(r"[^\D0]", text) and text != "0":
        return {}
    if _NUMBER.fullmatch(text):
        return _meanings_of_number(float(text))
    with suppress(ValueError):
        moment = datetime.fromisoformat(written)
        return {"": moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()}
    seconds = 0.0
    if time := _TIME.search(text):
        text, seconds = (
            f"{text[: time.start()]} {text[time.end() :]}".strip(),
            _seconds_from_utc_midnight(time),
        )
    return {convention: start + seconds for convention, start in _meanings_of_text(text).items()}


def latest_start(written: str, start: float) -> float:
    """Return the latest time at which a date that was parsed as `start` may really begin.

    That is usually `start`. But if only the year was understood and the date has other words, as in
    "Christmas 1817", it is the end of that year.
    """
    text = written[:_MAX_DATE_LENGTH].casefold()
    years = (_start_of(int(digits)) for digits in re.findall(r"(?<!\d)\d{4}(?!\d)", text))
    is_vague = re.search(r"[^\W\d]{3}", text) and not _month_in(text) and start in years
    return start + 365 * DAY if is_vague else start


def end_of_period(written: str, start: float) -> float:
    """Return the end of the year, month, day or second that a date names, given its `start`."""
    if math.isinf(start) or start % DAY:
        return start + 1
    year, month, day = map(int, iso_day(start).rsplit("-", 2))
    text = written[:_MAX_DATE_LENGTH].casefold()
    if packed := re.fullmatch(r"(\d{4})(\d\d)(\d\d)?", text):
        text = " ".join(packed.groups(""))
    if day > 1 or re.search(r"\d{5}", text):
        return start + DAY
    # A month or day that the date leaves out is parsed as 1. So count the 1s that are written, to
    # tell 1817 from January 1817 and from 1 January 1817.
    ones = len(re.findall(r"(?<!\d)0?1(?!\d)", text))
    parts_written = ones + (month > 1 or bool(_month_in(text)))
    if parts_written >= 2:
        return start + DAY
    return (
        _start_of(year, month + 1) if parts_written and month < 12 else _start_of(year + 1)
    ) or 0


def _start_of(year: int, month: int = 0, day: int = 0) -> float | None:
    """Return the Unix time at which a day begins, or None if the month or day is too large.

    A month or day of 0 is unknown, and counts as 1. Every month may have 31 days, since a date such
    as 29 February 1700 is valid in the Julian calendar.
    """
    if month > 12 or day > 31:
        return None
    cycles, year = divmod(year - 2000, 400)
    days = date(2000 + year, month or 1, 1).toordinal() + max(day - 1, 0) - _EPOCH
    return (days + cycles * _DAYS_IN_400_YEARS) * DAY


def _valid(meanings: Mapping[str, float | None]) -> dict[str, float]:
    return {convention: start for convention, start in meanings.items() if start is not None}


def _day_or_month_first(first: int, second: int, year: int) -> dict[str, float]:
    """Return the valid meanings of two numbers that may be day and month, or month and day."""
    return _valid(
        {DAY_FIRST: _start_of(year, second, first), MONTH_FIRST: _start_of(year, first, second)}
    )


def _full_year(digits: str) -> int:
    """Return the year. Two digits mean the latest year that ends in them, up to next year."""
    latest = date.today().year + 1
    return int(digits) if len(digits) > 2 else latest - (latest - int(digits)) % 100


def _seconds_from_utc_midnight(time: re.Match[str]) -> float:
    """Return the seconds from midnight UTC to the time that `_TIME` matched."""
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    offset = 60 * int(time["hours"] or 0) + int(time["minutes"] or 0)
    offset = (-offset if time["sign"] == "-" else offset) + 60 * _ZONES.get(time["zone"], 0)
    minutes = 60 * hour + int(time["minute"] or 0) - offset
    return 60 * minutes + float((time["second"] or "0").replace(",", "."))


def _meanings_of_text(text: str) -> dict[str, float]:
    """Return the meanings of a date with words or separators, after its time was taken out."""
    numbers = re.findall(r"\d+", text)
    is_bc = bool(_BC.search(text))
    years = [digits for digits in numbers if len(digits) == 4]
    years = years or [digits for digits in numbers if len(digits) == 3]
    short_numbers = [digits for digits in numbers if len(digits) <= 2]
    month, sign = _month_in(text), -1 if is_bc else 1
    if not years and short_numbers and (is_bc or _AD.search(text)):
        years = [short_numbers.pop().zfill(4)]
    if month and (years or len(short_numbers) == 2):
        year = sign * _full_year(years[0] if years else short_numbers.pop())
        return _valid({"": _start_of(year, month, int(short_numbers[0]) if short_numbers else 0)})
    year_first, year_last = _YEAR_FIRST.search(text), _YEAR_LAST.search(text)
    if year_last and not (year_first and year_first.start() < year_last.start()):
        return _day_or_month_first(
            int(year_last[1]), int(year_last[2]), sign * _full_year(year_last[3])
        )
    if parts := _MONTH_AND_YEAR.fullmatch(text):
        return _valid({"": _start_of(int(parts[2]), int(parts[1]))})
    if year_first and year_first[1] in years:
        start = _start_of(sign * int(year_first[1]), int(year_first[2]), int(year_first[3] or 0))
        if start is not None or year_first[3]:  # otherwise a span of years, as in 1817-18
            return _valid({"": start})
    if years:
        return _valid({"": _start_of(sign * int(years[0]))})
    # One long number may be a date that had a time after it, or that is wrapped as in {"$date":
    # 1490000000000}.
    return (
        _meanings_of_number(float(numbers[0])) if len(numbers) == 1 and len(numbers[0]) > 7 else {}
    )


def _meanings_of_number(number: float) -> dict[str, float]:
    """Return the meanings of a bare number: a year, packed digits, spreadsheet days or
    Unix time.
    """
    whole = int(number)
    if 0 < abs(whole) < 10_000:
        # 1817.03 is a year and a month, or a year and a fraction. Either way this keeps the order.
        return {"": (_start_of(whole) or 0) + abs(number - whole) * 365 * DAY}
    digits = str(whole) if whole == number else ""
    meanings = _meanings_of_digits(digits) if digits.isdigit() else {}
    if meanings and len(digits) != 12:  # as Unix times, these would crowd into early 1970
        return meanings
    if 10_000 <= whole < 100_000:
        meanings["spreadsheet days"] = (number + _SPREADSHEET_EPOCH) * DAY
    for power, unit in enumerate(["seconds", "milliseconds", "microseconds", "nanoseconds"]):
        seconds = number / 1000**power
        # In too fine a unit, any number falls within weeks of 1 January 1970. Such a meaning is
        # accepted only if it is exactly midnight.
        is_plausible = power == 0 or abs(seconds) >= _SECONDS.stop / 1000 or seconds % DAY == 0
        if is_plausible and int(seconds) in _SECONDS:
            meanings[unit] = seconds
    return meanings


def _meanings_of_digits(digits: str) -> dict[str, float]:
    """Return the meanings of a date without separators.

    Examples are 181703, 170320, 18170320, 20031817 and 181703201430.
    """
    rest = [int(digits[place : place + 2]) for place in range(4, len(digits), 2)]
    meanings: dict[str, float | None] = {}
    if len(digits) in (6, 8, 12, 14) and (year := int(digits[:4])) in _YEARS:
        month, day, hour, minute, second = [*rest, 0, 0, 0, 0][:5]
        start = _start_of(year, month, day)
        if start is not None and hour < 24 and minute < 60 and second < 60:
            meanings["long year first"] = start + 3600 * hour + 60 * minute + second
    if len(digits) == 6:
        meanings[_SHORT_YEAR_FIRST] = _start_of(_full_year(digits[:2]), int(digits[2:4]), rest[0])
    if len(digits) in (7, 8) and not meanings and (year := int(digits[-4:])) in _YEARS:
        return _day_or_month_first(int(digits[:-6]), int(digits[-6:-4]), year)
    return _valid(meanings)


def _month_in(folded: str) -> int:
    """Return the number of the first month that case-folded text names, or 0 if it names none.

    A month may be written in full, abbreviated, or as a Roman numeral.
    """
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", folded))
    months = [_MONTHS[word] for word in re.findall(r"[^\W\d_]+", unaccented) if word in _MONTHS]
    if months:
        # In French, Spanish and Italian, "mar." is also Tuesday.
        return months[1] if len(months) > 1 and _TUESDAY.match(unaccented) else months[0]
    return (
        _ROMAN_MONTHS.index(numeral[1]) + 1 if (numeral := _ROMAN_MONTH.search(unaccented)) else 0
    )
