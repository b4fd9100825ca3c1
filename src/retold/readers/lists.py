"""Reads the small files that options name: lists of stop words, lemmas and pairs of ids."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from retold.model.errors import InputError
from retold.readers.document import UnreadableError
from retold.readers.plain import decode

_DELIMITERS = "\t,; "


class Line(NamedTuple):
    place: str
    text: str

    def as_pairs(self) -> Iterator[tuple[str, str]]:
        """Yield the line's first two cells, once for each delimiter that splits it.

        Further cells are ignored, except that a split at spaces must give exactly two.
        """
        for delimiter in _DELIMITERS:
            try:
                row = next(csv.reader([self.text], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            cells = [cell.strip() for cell in row if cell.strip()]
            if len(cells) == 2 or (len(cells) > 2 and delimiter != " "):
                yield cells[0], cells[1]


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), None)[0]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UnreadableError:
        raise InputError(f"{path}: not a text file. Save it as UTF-8 text.") from None


def read_lines(path: Path) -> list[Line]:
    """Return a file's lines, without empty rows and `#` comments."""
    lines = enumerate(map(str.strip, read_text(path).splitlines()), start=1)
    return [
        Line(f"{path}:{number}", text)
        for number, text in lines
        if text.strip(_DELIMITERS + '"') and not re.match(r"#(\s|$)", text)
    ]


def read_stop_words(path: Path) -> list[str]:
    return [word for line in read_lines(path) for word in re.findall(r'[^\s,;"]+', line.text)]


def read_lemmas(path: Path) -> dict[str, str]:
    """Return each form's lemma. If a form is listed several times, the first counts."""
    lemmas: dict[str, str] = {}
    for line in read_lines(path):
        pair = next(line.as_pairs(), None)
        if pair is None:
            raise InputError(f"{line.place}: expected a form and its lemma, as in 'went go'.")
        lemmas.setdefault(*pair)
    return lemmas
