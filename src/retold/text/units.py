"""The sentences and lines of a batch of texts."""

import numpy as np

from retold.model.arrays import Int32s, Int64s, Records, UInt32s
from retold.runtime.kernel import kernel
from retold.text.sentences import sentence_starts_in
from retold.text.tokeniser import Located

UNIT = np.dtype([("first", "i4"), ("start", "i4"), ("end", "i4"), ("break", "i1"), ("opens", "?")])
"""Its first token, its code points, how many of those are a line break, and if it opens a line."""
_NEW_LINE, _RETURN, _BLANK, _TAB = map(ord, "\n\r \t")


def units_of(batch: Located) -> Records:
    """A unit ends with its sentence or its line, whichever comes first. Only those with tokens."""
    stops = batch.origins[1:] - 1
    sentences = sentence_starts_in(batch.codes, batch.origins[:-1], stops)
    units = np.empty(len(batch.starts), UNIT)
    count = _cut(batch.codes, batch.origins, np.append(sentences, -1), batch.starts, units)
    return units[:count].copy()


@kernel
def _cut(codes: UInt32s, origins: Int64s, sentences: Int64s, tokens: Int32s, units: Records) -> int:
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
