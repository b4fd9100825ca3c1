"""Reads dates as catalogues, programs and people write them; and writes our own.

One date may have several meanings, each under its own convention: 3/4/1865 is in April if the day
comes first, and in March if the month does. `date_columns.py` chooses among them.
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
"""The metadata field for how to read an ambiguous date, once it is apart from its column."""

Meanings = Mapping[str, float]
"""By convention, the likeliest first, the Unix time at which a date begins."""

DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_DAYS_IN_400_YEARS = 146_097
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal() - _EPOCH
# Bare digits are taken for a date, or for seconds, only if that falls in these years.
_YEARS = range(1000, 2200)
_SECONDS = range(-30_610_224_000, 7_258_118_400)
_ZONES = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "msk": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_LONGEST = 200

_NUMBER = re.compile(r"[-+]?\d{1,20}(\.\d+)?(e\+?\d\d?)?")
_TIME = re.compile(
    r"(?:(?<![\d:])|(?<=/\d{4}:))(?P<hour>\d\d?)"
    r"(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?!\d)|(?=\s*[ap]\.?m\b))"
    rf"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?:(?P<zone>{'|'.join(_ZONES)})\b)?\s*"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d:]))?"
)
_BEFORE_OUR_ERA = re.compile(r"^-\d{3}|(?<![a-z])b\.?c(\.?e)?\b")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{3,4})\D{1,2}(\d\d?)(?!\d)(?:\D{1,2}(\d\d?)(?!\d))?")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)[-/. ]+(\d\d?)[-/., ']+(\d{2,4})(?!\d)")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/. ]+(\d{4})")

# English, German, Dutch, Scandinavian, French, Spanish, Portuguese, Italian, Latin, Polish,
# Turkish and Russian; without marks, and in the forms that they take in a date.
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
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_NUMERAL = re.compile(rf"\d[-/. ]+({'|'.join(_NUMERALS)})[-/. ]+\d")
_TUESDAY = re.compile(r"mar[.,]* \d\d? ")


def iso_time(in_utc: datetime) -> str:
    return in_utc.strftime("%Y-%m-%dT%H:%M:%SZ")


def iso_day(time: float) -> str:
    """The day of a Unix time, also before the year 1. Nothing for infinity."""
    if math.isinf(time):
        return ""
    cycles, days = divmod(int(time // DAY) + _EPOCH - 1, _DAYS_IN_400_YEARS)
    day = date.fromordinal(days + 1)
    return f"{day.year + 400 * cycles:04}-{day:%m-%d}"


def written_date(metadata: Mapping[str, Any]) -> str:
    """The field `date`; failing that, `year` with any `month` and `day`; or nothing."""

    def field(name: str) -> str:
        return written_field(metadata, name).removesuffix(".0")  # a float that was saved as text

    if written := field("date"):
        return written
    year = field("year")
    return f"{year} {field('month')} {field('day')}".strip() if year else ""


def any_dated(documents: Iterable[Document]) -> bool:
    return any(document.metadata and written_date(document.metadata) for document in documents)


def meanings_in(metadata: Mapping[str, Any]) -> Meanings:
    meanings, settled = meanings_of(written_date(metadata)), str(metadata.get(CONVENTION))
    return {settled: meanings[settled]} if settled in meanings else meanings


@lru_cache(4096)
def meanings_of(written: str) -> Meanings:
    """Empty if it is no date. A time without a zone is in UTC."""
    text = written[:_LONGEST].casefold().replace("−", "-")
    if not re.search(r"[^\D0]", text) and text != "0":  # databases write 0000-00-00 for none
        return {}
    if _NUMBER.fullmatch(text):
        return _of_number(float(text))
    with suppress(ValueError):
        moment = datetime.fromisoformat(written)
        return {"": moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()}
    seconds = 0.0
    if time := _TIME.search(text):
        text, seconds = f"{text[: time.start()]} {text[time.end() :]}".strip(), _since_0_utc(time)
    return {convention: start + seconds for convention, start in _of_words(text).items()}


def end_of_doubt(written: str, start: float) -> float:
    """`start`, or the end of its year if it has words that name no month: Christmas 1817."""
    text = written[:_LONGEST].casefold()
    years = (_start_of(int(digits)) for digits in re.findall(r"(?<!\d)\d{4}(?!\d)", text))
    is_vague = re.search(r"[^\W\d]{3}", text) and not _month_in(text) and start in years
    return start + 365 * DAY if is_vague else start


def end_of_period(written: str, start: float) -> float:
    """When the year, month, day or second ends that a date with this `start` names."""
    if math.isinf(start) or start % DAY:
        return start + 1
    year, month, day = map(int, iso_day(start).rsplit("-", 2))
    text = written[:_LONGEST].casefold()
    if packed := re.fullmatch(r"(\d{4})(\d\d)(\d\d)?", text):
        text = " ".join(packed.groups(""))
    if day > 1 or re.search(r"\d{5}", text):
        return start + DAY
    # What a date leaves out is read as 1, so it matters how often a 1 is written.
    ones = len(re.findall(r"(?<!\d)0?1(?!\d)", text))
    known = ones + (month > 1 or bool(_month_in(text)))
    if known >= 2:
        return start + DAY
    return (_start_of(year, month + 1) if known and month < 12 else _start_of(year + 1)) or 0


def _start_of(year: int, month: int = 0, day: int = 0) -> float | None:
    """0 is for what is unknown. Any month has 31 days, since 1700 had a Julian leap day."""
    if month > 12 or day > 31:
        return None
    cycles, year = divmod(year - 2000, 400)
    days = date(2000 + year, month or 1, 1).toordinal() + max(day - 1, 0) - _EPOCH
    return (days + cycles * _DAYS_IN_400_YEARS) * DAY


def _valid(meanings: Mapping[str, float | None]) -> dict[str, float]:
    return {convention: start for convention, start in meanings.items() if start is not None}


def _either_way(first: int, second: int, year: int) -> dict[str, float]:
    return _valid(
        {DAY_FIRST: _start_of(year, second, first), MONTH_FIRST: _start_of(year, first, second)}
    )


def _full_year(digits: str) -> int:
    """Two digits are the latest such year up to the next."""
    latest = date.today().year + 1
    return int(digits) if len(digits) > 2 else latest - (latest - int(digits)) % 100


def _since_0_utc(time: re.Match[str]) -> float:
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    offset = 60 * int(time["hours"] or 0) + int(time["minutes"] or 0)
    offset = (-offset if time["sign"] == "-" else offset) + 60 * _ZONES.get(time["zone"], 0)
    minutes = 60 * hour + int(time["minute"] or 0) - offset
    return 60 * minutes + float((time["second"] or "0").replace(",", "."))


def _of_words(text: str) -> dict[str, float]:
    numbers = re.findall(r"\d+", text)
    is_bc = bool(_BEFORE_OUR_ERA.search(text))
    years = [digits for digits in numbers if len(digits) == 4]
    years = years or [digits for digits in numbers if len(digits) == 3]
    small = [digits for digits in numbers if len(digits) <= 2]
    month, sign = _month_in(text), -1 if is_bc else 1
    if not years and small and (is_bc or re.search(r"\b(a\.?d|c\.?e)\b", text)):
        years = [small.pop().zfill(4)]
    if month and (years or len(small) == 2):
        year = sign * _full_year(years[0] if years else small.pop())
        return _valid({"": _start_of(year, month, int(small[0]) if small else 0)})
    first, last = _YEAR_FIRST.search(text), _YEAR_LAST.search(text)
    if last and not (first and first.start() < last.start()):
        return _either_way(int(last[1]), int(last[2]), sign * _full_year(last[3]))
    if parts := _MONTH_AND_YEAR.fullmatch(text):
        return _valid({"": _start_of(int(parts[2]), int(parts[1]))})
    if first and first[1] in years:
        start = _start_of(sign * int(first[1]), int(first[2]), int(first[3] or 0))
        if start is not None or first[3]:  # otherwise a span of years, as in 1817-18
            return _valid({"": start})
    if years:
        return _valid({"": _start_of(sign * int(years[0]))})
    # With a time after it, or wrapped as in {"$date": 1490000000000}.
    return _of_number(float(numbers[0])) if len(numbers) == 1 and len(numbers[0]) > 7 else {}


def _of_number(number: float) -> dict[str, float]:
    whole = int(number)
    if 0 < abs(whole) < 10_000:
        # 1817.03 is a year and a month, or a year and a fraction. Either way this keeps the order.
        return {"": (_start_of(whole) or 0) + abs(number - whole) * 365 * DAY}
    digits = str(whole) if whole == number else ""
    meanings = _of_digits(digits) if digits.isdigit() else {}
    if meanings and len(digits) != 12:  # as Unix times, these would crowd into early 1970
        return meanings
    if 10_000 <= whole < 100_000:
        meanings["spreadsheet days"] = (number + _SPREADSHEET_EPOCH) * DAY
    for power, unit in enumerate(["seconds", "milliseconds", "microseconds", "nanoseconds"]):
        seconds = number / 1000**power
        # In too fine a unit, any time falls within weeks of 1 January 1970.
        is_apart = power == 0 or abs(seconds) >= _SECONDS.stop / 1000 or seconds % DAY == 0
        if is_apart and int(seconds) in _SECONDS:
            meanings[unit] = seconds
    return meanings


def _of_digits(digits: str) -> dict[str, float]:
    """A date without separators: 181703, 170320, 18170320, 20031817 or 181703201430."""
    rest = [int(digits[place : place + 2]) for place in range(4, len(digits), 2)]
    meanings: dict[str, float | None] = {}
    if len(digits) in (6, 8, 12, 14) and (year := int(digits[:4])) in _YEARS:
        month, day, hour, minute, second = [*rest, 0, 0, 0, 0][:5]
        start = _start_of(year, month, day)
        if start is not None and hour < 24 and minute < 60 and second < 60:
            meanings["long year first"] = start + 3600 * hour + 60 * minute + second
    if len(digits) == 6:
        meanings["short year first"] = _start_of(_full_year(digits[:2]), int(digits[2:4]), rest[0])
    if len(digits) in (7, 8) and not meanings and (year := int(digits[-4:])) in _YEARS:
        return _either_way(int(digits[:-6]), int(digits[-6:-4]), year)
    return _valid(meanings)


def _month_in(folded: str) -> int:
    """The first one that is named, in full, abbreviated or as a Roman numeral; or 0."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", folded))
    months = [_MONTHS[word] for word in re.findall(r"[^\W\d_]+", plain) if word in _MONTHS]
    if months:
        # In French, Spanish and Italian, "mar." is also Tuesday.
        return months[1] if len(months) > 1 and _TUESDAY.match(plain) else months[0]
    return _NUMERALS.index(numeral[1]) + 1 if (numeral := _NUMERAL.search(plain)) else 0
