"""Turns a segment's repeated runs into the spans that are cut from its documents."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Int64s, Integers, Records, bounds_of
from retold.model.spans import Spans, union
from retold.runtime.parts import Contents, Part
from retold.runtime.workspace import Workspace
from retold.trimming.runs import FirstCopies
from retold.trimming.settings import TrimSettings

CUT = np.dtype(
    [(name, "i8") for name in ("document", "source")]
    + [(name, "i4") for name in ("start", "end", "words", "source_start", "source_end")]
)
"""A span of `document` in code points, and where in `source` its first run was seen before."""


class CutTask(NamedTuple):
    """One segment, with the numbers that its first document and first run have in the job."""

    segment: str
    first_document: int
    first_run: int
    shifts: Int64s | None
    """For each document, what to add to its runs' numbers to get those of the same document as a
    reference. It is 0 if that is no reference, and None if no input is."""


class Layout:
    """The bounds of each document's runs, tokens and characters within a segment."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self.runs, self.tokens = bounds_of(part["run counts"]), bounds_of(part["sizes"])
        self.characters = bounds_of(part["characters"] + 1)

    def located(self, runs: Integers) -> tuple[Int64s, Int64s]:
        """Returns the document and the first token of each run."""
        documents = self.runs.searchsorted(runs, "right") - 1
        return documents, runs - self.runs[documents] + self.tokens[documents]

    def starts(self, tokens: Int64s) -> Int64s:
        return self._part.take("starts", tokens).astype(np.int64)

    def ends(self, tokens: Int64s) -> Int64s:
        ends: Int64s = self.starts(tokens) + self._part.take("lengths", tokens)
        return ends


def cut_segment(
    settings: TrimSettings, firsts: FirstCopies, work: Workspace, task: CutTask
) -> Contents:
    """Returns the segment's CUT records.

    Their `source` is still the number of a run, which `pipeline.py` turns into a document and
    offsets.
    """
    part, first_copies = work[task.segment], firsts.of(work, task.segment)
    layout, length = Layout(part), settings.min_words
    run_numbers = np.arange(task.first_run, task.first_run + len(first_copies))
    if task.shifts is not None:
        run_numbers += task.shifts.repeat(part["run counts"])
    # A run is a repeat if its first copy is another run than itself.
    first_runs, last_runs = _streaks(first_copies != run_numbers, layout.runs)
    documents, tokens = layout.located(first_runs)
    # A document that is shorter than a run has one shingle all the same.
    is_run = part["sizes"][documents] >= length
    documents, tokens = documents[is_run], tokens[is_run]
    first_runs, last_runs = first_runs[is_run], last_runs[is_run]
    spans = union(documents, tokens, tokens + last_runs - first_runs + length)
    if settings.cut == "sentences":
        spans, starts, ends = _whole_units(spans, part["units"], int(layout.tokens[-1]))
    else:
        starts, ends = layout.starts(spans.start), layout.ends(spans.end - 1)
    # A cut's source is that of the run that starts with it; or if that run is not repeated, that of
    # the last one before it that is.
    streak = tokens.searchsorted(spans.start, "right") - 1
    runs = np.minimum(first_runs[streak] + spans.start - tokens[streak], last_runs[streak])
    cuts, origins = np.zeros(len(runs), CUT), layout.characters[spans.group]
    cuts["document"], cuts["source"] = spans.group + task.first_document, first_copies[runs]
    cuts["start"], cuts["end"] = starts - origins, ends - origins
    cuts["words"] = spans.end - spans.start
    return {"cuts": cuts}


def _streaks(is_repeated: Records, bounds: Int64s) -> tuple[Int64s, Int64s]:
    """Returns the first and the last run of each streak of repeated runs within a document.

    Flags 0 1 1 0 1 give the firsts [1, 4] and the lasts [2, 4].
    """
    goes_on = np.zeros(len(is_repeated) + 1, np.bool_)
    goes_on[1:-1] = is_repeated[1:] & is_repeated[:-1]
    goes_on[bounds] = False
    return np.flatnonzero(is_repeated & ~goes_on[:-1]), np.flatnonzero(is_repeated & ~goes_on[1:])


def _whole_units(spans: Spans, units: Records, tokens: int) -> tuple[Spans, Int64s, Int64s]:
    """Narrows spans of tokens to the whole sentences and lines in them, and drops any with none.

    Returns those spans, and the code points at which they start and end.
    """
    bounds = np.append(units["first"], tokens)
    first, stop = bounds.searchsorted(spans.start), bounds.searchsorted(spans.end, "right") - 1
    spans = Spans(spans.group, bounds[first], bounds[stop]).only(holds_one := first < stop)
    opening, closing = units[first[holds_one]], units[stop[holds_one] - 1]
    # What stays of a line keeps its line break.
    return spans, opening["start"], closing["end"] - closing["break"] * ~opening["opens"]
