"""Cuts a batch of texts into units: sentences, which a line end also closes."""

import numpy as np

from retold.model.arrays import Int32s, Int64s, Records, UInt32s
from retold.runtime.kernel import kernel
from retold.text.sentences import sentence_starts_in
from retold.text.tokeniser import Located

UNIT = np.dtype([("first", "i4"), ("start", "i4"), ("end", "i4"), ("break", "i1"), ("opens", "?")])
"""A unit's first token, its range of code points in the batch, how many of those are its final line
break (0 to 2), and whether it opens a line."""
_NEW_LINE, _RETURN, _BLANK, _TAB = map(ord, "\n\r \t")


def units_of(batch: Located) -> Records:
    """Returns a UNIT record for each unit that has tokens.

    A unit ends with its sentence or its line, whichever comes first.
    """
    stops = batch.origins[1:] - 1
    sentences = sentence_starts_in(batch.codes, batch.origins[:-1], stops)
    units = np.empty(len(batch.starts), UNIT)
    count = _find_units(batch.codes, batch.origins, np.append(sentences, -1), batch.starts, units)
    return units[:count].copy()


@kernel
def _find_units(
    codes: UInt32s, origins: Int64s, sentences: Int64s, tokens: Int32s, units: Records
) -> int:
    """Fills `units`, and returns how many there are.

    `sentences` and `tokens` are the ascending starts of those in `codes`, and `sentences` ends with
    -1. One pass moves through all three. "Hi. Bye" with a line break and then "now" gives three
    units, of which the first and the last open a line.
    """
    count = token = sentence = 0
    for text in range(len(origins) - 1):
        start, stop, opens = origins[text], origins[text + 1] - 1, True
        while start < stop:
            # A line's indentation goes with its first sentence.
            end = start
            while end < stop and codes[end] in (_BLANK, _TAB):
                end += 1
            while 0 <= sentences[sentence] <= end:
                sentence += 1
            limit = stop if sentences[sentence] < 0 else min(sentences[sentence], stop)
            while end < limit and codes[end] != _NEW_LINE and codes[end] != _RETURN:
                end += 1
            line_break = 0
            if end < limit:
                is_pair = codes[end] == _RETURN and codes[end + 1] == _NEW_LINE
                line_break = 2 if is_pair else 1
            end += line_break
            if token < len(tokens) and tokens[token] < end:
                unit = units[count]
                unit["first"], unit["start"], unit["end"] = token, start, end
                unit["break"], unit["opens"] = line_break, opens
                count += 1
                while token < len(tokens) and tokens[token] < end:
                    token += 1
            start, opens = end, line_break > 0
    return count
