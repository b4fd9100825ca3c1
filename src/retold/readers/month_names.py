"""Finds the month that a date names: in full, abbreviated, or as a Roman numeral."""

import re
import unicodedata

# English, German, Dutch, Scandinavian, French, Spanish, Portuguese, Italian, Latin, Polish,
# Turkish and Russian; without marks, and in the forms that they take in a date.
_NAMES = """\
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
_SHORTEST = 3
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_NAMES.splitlines(), 1)
    for name in names.split()
    for length in range(_SHORTEST, len(name) + 1)
}
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_NUMERAL = re.compile(rf"\d[-/. ]+({'|'.join(_NUMERALS)})[-/. ]+\d")
_TUESDAY = re.compile(r"mar[.,]* \d\d? ")


def month_in(folded: str) -> int:
    """The first one, counting from 1; or 0."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", folded))
    months = [_MONTHS[word] for word in re.findall(r"[^\W\d_]+", plain) if word in _MONTHS]
    if months:
        # In French, Spanish and Italian, "mar." is also Tuesday.
        return months[1] if len(months) > 1 and _TUESDAY.match(plain) else months[0]
    return _NUMERALS.index(numeral[1]) + 1 if (numeral := _NUMERAL.search(plain)) else 0
