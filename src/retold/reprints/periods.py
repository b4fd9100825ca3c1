"""When each printing may have appeared, and how likely one is to be earlier than another."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int64s
from retold.passages.chronology import Times, dated_by
from retold.passages.corpus import Corpus
from retold.readers.dates import end_of_period, written_date


class Periods(NamedTuple):
    """In Unix time. A date such as 1817 lasts a year, and the undated have infinity."""

    start: Floats
    end: Floats

    def of(self, rows: Int64s) -> "Periods":
        return Periods(self.start[rows], self.end[rows])


def periods_of(corpus: Corpus, documents: Int64s, times: Times, field: str) -> Periods:
    """`documents` ascend, and `times` are theirs."""
    dates = (
        written_date(dated_by(d.metadata, field)) for d in corpus.segments.documents(documents)
    )
    ends = np.fromiter(map(end_of_period, dates, times.starts.tolist()), float, len(documents))
    return Periods(times.starts, ends)


def chance_earlier(a: Periods, b: Periods) -> Floats:
    """That a appeared before b, if each is as likely at any time in its period."""
    chance = np.full(len(a.start), 0.5)
    rows = np.flatnonzero(np.isfinite(a.start) & np.isfinite(b.start))
    a, b = a.of(rows), b.of(rows)
    first, last = np.clip([b.start, b.end], a.start, a.end)
    during = (last - first) * ((first + last) / 2 - a.start) / (a.end - a.start)
    after = np.maximum(b.end - np.maximum(b.start, a.end), 0)
    chance[rows] = (during + after) / (b.end - b.start)
    return chance
