"""The result of `retold.trim`: the repeated text to cut from each record."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from retold.model.arrays import Flags, Records
from retold.model.problems import Option
from retold.readers.editing import Stretches
from retold.results.base import Result
from retold.results.keeping import KeptWriter
from retold.results.notes import changed_settings, reading_notes, try_one_of
from retold.results.sources import Sources, Verdicts
from retold.results.wording import counted, percent
from retold.text.settings import TextSettings
from retold.trimming.settings import TrimSettings
from retold.writers.tables import Columns

if TYPE_CHECKING:
    from retold.runtime.job import Job


@dataclass(frozen=True, slots=True)
class Cut:
    """A range of the record `id` that repeats earlier text, or text in a reference."""

    id: str
    start: int
    end: int
    words: int
    source: str
    """With `source_start` and `source_end`, where the cut's opening run of words first occurs."""
    source_start: int
    source_end: int


class RepeatedSpan(NamedTuple):
    """A summary of all the cuts that have the same source and the same length."""

    cuts: int
    words: int
    source: str
    example: str
    """The id of the first record that it is cut from."""
    text: str


@dataclass(frozen=True, eq=False, repr=False)
class Trimming(Result[Cut], KeptWriter):
    """The cuts that `trim` found, in the order of the inputs."""

    row_type = Cut
    cuts: Records
    sources: Sources
    settings: TrimSettings
    text_settings: TextSettings
    job: "Job"

    def __len__(self) -> int:
        return len(self.cuts)

    def rows(self, numbers: Sequence[int]) -> Columns:
        # Ids are cached, because many cuts have the same source, as the copies of a footer do.
        cuts, name = self.cuts[np.array(numbers, int)], cache(self.sources.corpus.ids.__getitem__)
        columns = {key: cuts["document" if key == "id" else key].tolist() for key in self.schema}
        return columns | {key: list(map(name, columns[key])) for key in ("id", "source")}

    @cached_property
    def keep_mask(self) -> Flags:
        """For each input in order, False if all its words are cut."""
        sizes = self.sources.corpus.sizes[: self.input_count]
        cut = np.bincount(self.cuts["document"], self.cuts["words"], len(sizes))
        keep: Flags = (cut < sizes) | (sizes == 0)
        return keep

    def texts(self) -> list[str]:
        """For each input in order, its text without the cuts: `frame["text"] = result.texts()`."""
        return list(self.sources.texts(self.verdicts()))

    def verdicts(self) -> Verdicts:
        # The cuts are sorted by document, so those of document n are bounds[n] to bounds[n + 1].
        bounds = self.cuts["document"].searchsorted(np.arange(self.input_count + 1)).data
        stretches = self.cuts[["start", "end"]]

        def cuts_of(number: int) -> Stretches:
            first, stop = bounds[number], bounds[number + 1]
            return stretches[first:stop].tolist() if first < stop else ()

        return Verdicts(self.keep_mask, cuts_of)

    @property
    def input_count(self) -> int:
        return len(self.sources.corpus.inputs)

    @property
    def words(self) -> int:
        """The number of words in all inputs, before the cuts."""
        return int(self.sources.corpus.sizes[: self.input_count].sum())

    @property
    def words_cut(self) -> int:
        return int(self.cuts["words"].sum())

    @property
    def records_cut(self) -> int:
        """How many records have a cut: the number of changes of document in the sorted cuts."""
        return int(np.count_nonzero(np.diff(self.cuts["document"], prepend=-1)))

    @property
    def emptied(self) -> int:
        """How many records are left without words."""
        return int(np.count_nonzero(~self.keep_mask))

    def most_repeated(self, count: int) -> list[RepeatedSpan]:
        """Return the spans whose cuts remove the most words. This reads the inputs again."""
        # Sort the cuts by source and length, so that equal ones lie together. Each run of equal
        # cuts gives one span, with its first cut and its number of copies.
        keys = [self.cuts[name] for name in ("words", "source_start", "source")]
        order = np.lexsort(keys)
        run_starts = np.flatnonzero(np.diff([key[order] for key in keys], prepend=-1).any(axis=0))
        firsts, copies = self.cuts[order[run_starts]], np.diff(run_starts, append=len(order))
        best = np.argsort(-copies * firsts["words"], kind="stable")[:count]
        wanted = ((number,) for number in firsts["document"][best].tolist())
        sources, ids = self.sources, self.sources.corpus.ids
        read = sources.documents(n for (n,) in sources.within_budget(wanted))
        columns = firsts[best][["document", "source", "start", "end", "words"]].tolist()
        return [
            RepeatedSpan(times, words, ids[source], ids[number], read[number].text[start:end])
            for (number, source, start, end, words), times in zip(
                columns, copies[best].tolist(), strict=True
            )
            if number in read
        ]

    def headline(self) -> str:
        records = counted(self.input_count, "record")
        if not len(self):
            return f"Nothing to cut from {records}"
        emptied = f"; {self.emptied:,} left without words" * bool(self.emptied)
        return (
            f"{counted(len(self), 'cut')} in {self.records_cut:,} of {records}: "
            f"{counted(self.words_cut, 'word')} ({percent(self.words_cut / self.words)}){emptied}"
        )

    def hint(self) -> str:
        return '.write_kept("trimmed.jsonl") writes what stays.' if len(self) else self.advice()

    def advice(self) -> str:
        """Suggest which options to loosen, for when nothing was found."""
        looser = [(Option("min_words"), f" below {self.settings.min_words}")]
        if self.settings.cut == "sentences":
            looser.append((Option("cut", "words"), " for parts of sentences"))
        return try_one_of(looser)

    @property
    def notes(self) -> list[str]:
        return reading_notes(self.intake, self.sources.corpus.wordless(), self.text_settings)

    def settings_used(self) -> dict[str, Any]:
        """The main options as they applied, and every other one that is not at its default."""
        references = self.sources.corpus.references
        return {
            "min_words": self.settings.min_words,
            "cut": self.settings.cut,
            "normalize": self.text_settings.normalize,
            **changed_settings(self.settings, self.text_settings),
            **({} if references is None else {"against": counted(len(references), "document")}),
        }
