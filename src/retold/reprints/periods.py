"""Says when each printing may have appeared, and how likely one is to be earlier than another."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Floats, Int64s
from retold.passages.chronology import Times, dated_by
from retold.passages.corpus import Corpus
from retold.readers.dates import end_of_period, written_date


class Periods(NamedTuple):
    """Ranges in Unix time. A date such as 1817 lasts a year, and the undated have infinity."""

    start: Floats
    end: Floats

    def of(self, rows: Int64s) -> "Periods":
        return Periods(self.start[rows], self.end[rows])


def periods_of(corpus: Corpus, documents: Int64s, times: Times, field: str) -> Periods:
    """Returns the period of each of `documents`, which must ascend. `times` are their starts."""
    dates = (
        written_date(dated_by(d.metadata, field)) for d in corpus.segments.documents(documents)
    )
    ends = np.fromiter(map(end_of_period, dates, times.starts.tolist()), float, len(documents))
    return Periods(times.starts, ends)


def chance_earlier(a: Periods, b: Periods) -> Floats:
    """Returns the probability that a appeared before b, if each is uniform over its period.

    It is a half if either is undated.
    """
    chance = np.full(len(a.start), 0.5)
    rows = np.flatnonzero(np.isfinite(a.start) & np.isfinite(b.start))
    a, b = a.of(rows), b.of(rows)
    # Integrates over b's period: where it overlaps a's, the probability rises linearly, and after
    # a's end it is 1.
    first, last = np.clip([b.start, b.end], a.start, a.end)
    during = (last - first) * ((first + last) / 2 - a.start) / (a.end - a.start)
    after = np.maximum(b.end - np.maximum(b.start, a.end), 0)
    chance[rows] = (during + after) / (b.end - b.start)
    return chance
