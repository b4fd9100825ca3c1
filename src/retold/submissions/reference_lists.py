"""Finds lists of references, which do not count as a student's text.

The lines must look like references. A heading alone is not enough, so that it cannot hide the prose
below it. Without a heading, at least three entries in a row make a list.
"""

import re

from retold.submissions.quotations import Ranges, word_count

_HEADINGS = """references?( list| cited)?|(select(ed)? )?bibliography|(end|foot)?notes
|(works|literature|sources) (cited|consulted)|sources( used)?|literatur(verzeichnis)?
|quellen(verzeichnis|angaben)?|bibliogra(ph|f)[ií][ae]|références( bibliographiques)?
|refer[eê]ncias( bibliográficas)?|obras citadas|riferimenti( bibliografici)?|literatuur(lijst)?
|bronnen(lijst)?|referenser|källor|kilder|lähteet|kaynakça|daftar pustaka
|(список )?литератур[аы]|источники|βιβλιογραφία|المراجع|منابع|संदर्भ( सूची)?
|参考文献|參考文獻|참고 ?문헌"""
_HEADING = re.compile(rf"[\W\d_]*(?:{''.join(_HEADINGS.splitlines())})[\W_]*", re.IGNORECASE)
_YEAR_OR_ADDRESS = re.compile(
    r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)|https?://|www\.|\bdoi\b|\bISBN\b|\bn\.d\.", re.IGNORECASE
)
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")
_SEPARATOR = re.compile(r"[.,:;()\[\]，．：《]")
_ENTRY = re.compile(
    r"\s*(?:\[\d{1,3}\]\s|(?:\d{1,3}\.\s+)?[^\W\d][\w'’-]+, (?:[^\W\d]\.|[^\W\d]\w+(?: \w\.?)?\.))"
)
# Prose has one separator in about eight words, and a reference one in two or three.
_COST_OF_A_WORD = 0.24
_PATIENCE = 6
"""A list ends once its running score has fallen this far below its best."""
_LEAST_WITHOUT_HEADING = 3


def reference_lists_in(text: str) -> Ranges:
    lines = [line for line in re.finditer(r"[^\r\n]+", text) if not line[0].isspace()]
    found, n = list[tuple[int, int]](), 0
    while n < len(lines):
        if _HEADING.fullmatch(lines[n][0]):
            stop = _end_of_entries(lines, n + 1)
            is_list = stop > n + 1
        else:
            stop = _end_of_entries(lines, n) if _ENTRY.match(lines[n][0]) else n
            is_list = (
                sum(bool(_ENTRY.match(line[0])) for line in lines[n:stop]) >= _LEAST_WITHOUT_HEADING
            )
        if is_list and _YEAR_OR_ADDRESS.search(text, lines[n].start(), lines[stop - 1].end()):
            found.append((lines[n].start(), lines[stop - 1].end()))
        n = max(stop, n + 1)
    return found


def _end_of_entries(lines: list[re.Match[str]], first: int) -> int:
    """Returns the index of the line after the references that start at `first`.

    Separators, years and addresses raise a running score, and words lower it. The list ends where
    that score is highest.
    """
    total, best, stop = 0.0, 0.0, first
    for n in range(first, len(lines)):
        marks, line = len(_YEAR_OR_ADDRESS.findall(lines[n][0])), _ADDRESS.sub("", lines[n][0])
        total += (
            len(_SEPARATOR.findall(line)) + 2 * min(marks, 2) - _COST_OF_A_WORD * word_count(line)
        )
        if total > best:
            best, stop = total, n + 1
        elif total < best - _PATIENCE:
            break
    return stop
