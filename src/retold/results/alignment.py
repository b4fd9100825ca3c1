"""The result of `retold.align`, and the base class of all results that list passages."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from retold.classic.pair import PAIR_WORDS
from retold.model.arrays import Records, partition
from retold.model.problems import Message, Option, advice
from retold.model.spans import union
from retold.passages.presets import preset_for
from retold.passages.records import shorter_side, sides_of
from retold.passages.settings import AlignSettings
from retold.passages.shares import Shares, shares_of
from retold.passages.table import Passages
from retold.results.base import Listing, Result, Row
from retold.results.centuries import century_notes
from retold.results.notes import changed_settings, date_notes, reading_notes, try_one_of
from retold.results.passage_rows import PassageRows
from retold.results.wording import counted, some_of
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace
from retold.text.lookalikes import disguised_words
from retold.text.settings import TextSettings
from retold.writers.tables import Columns, Schema

_WORDS_PER_BATCH, _WORDS_PER_ROW = 500_000, 50
# The search for look-alike letters only feeds a note, so it does not read a huge corpus again.
_CHARACTERS_CHECKED, _CHARACTERS_PER_READ = 50_000_000, 2000


@dataclass(frozen=True, slots=True)
class Passage:
    """A range of document `a` that matches one of document `b`.

    Ranges are half-open and count code points, so `text[a_start:a_end] == a_text`.
    """

    a: str
    a_start: int
    a_end: int
    b: str
    b_start: int
    b_end: int
    words: int
    """The number of tokens on the shorter side."""
    similarity: float
    """Dice's coefficient of the two sides' tokens, counted with repeats."""
    family: int
    """A number that is the same for one passage in all its reprints."""
    boilerplate: bool
    """Whether many documents have this text at their start or end."""
    a_text: str
    b_text: str
    a_locator: str = ""
    b_locator: str = ""
    """Where each side starts in its source: a page, an XML id or a URL."""
    a_before: str = ""
    """The text around each side: this and the next three fields, if `context` was given."""
    a_after: str = ""
    b_before: str = ""
    b_after: str = ""
    a_date: str = ""
    b_date: str = ""
    """The dates of the two documents, as their metadata gives them."""
    evidence: str = "words"
    """"words", or "meaning" if shared words alone would have missed much of the passage.
    `similarity` is then the mean cosine of its paired sentences."""


@dataclass(frozen=True, slots=True)
class Overmatch:
    """Two documents that share so much that they were flagged as duplicates, and not aligned."""

    a: str
    b: str
    shingles: int
    """The number of distinct shingles that both have."""
    a_share: float
    """The share of a's shingles that b has too."""
    b_share: float


@dataclass(frozen=True, eq=False, repr=False)
class PassageResult(Result[Row]):
    """A result whose rows are passages. It reads them from the job's parts when asked."""

    passages: Passages
    settings: AlignSettings
    text_settings: TextSettings

    @cached_property
    def schema(self) -> Schema:
        """The row type's columns without the unused ones, and two for each `show_field`."""
        unused = [] if self.settings.context else ["before", "after"]
        unused += [] if self.passages.has_locators else ["locator"]
        unused += [] if self.passages.has_dates else ["date"]
        columns = {name: kind for name, kind in super().schema.items() if name[2:] not in unused}
        if self.passages.model is None:
            columns.pop("evidence", None)
        return columns | {side + end: str for end in self._shown_fields for side in "ab"}

    @cached_property
    def _shown_fields(self) -> dict[str, str]:
        """Map a column suffix, such as "_author", to the metadata field that it shows.

        The suffix starts with "_field" where it would otherwise clash with a passage's column.
        """
        taken, fields = super().schema, self.settings.show_field
        return {
            f"_field_{name}" if f"a_{name}" in taken else f"_{name}": name
            for name in fields
            if name != "date"
        }

    @property
    def token_name(self) -> str:
        return "word"

    @property
    def opening_view(self) -> list[str]:
        """The parts of the URL fragment at which the HTML report opens. Empty for the overview."""
        return []

    def __len__(self) -> int:
        return len(self.passages)

    def batches(self) -> Iterator[Columns]:
        """Yield the rows in batches, since their texts can add up to many times the corpus."""
        return (self._rows.of(some) for cut in self._split_batches() for some in cut)

    def encoded(self, encode: Callable[[Columns], bytes]) -> Iterator[bytes]:
        """Yield the encoded rows. A cluster's workers encode them, to spare the driver."""
        job = self.passages.job
        if not job.has_open_cluster:
            yield from super().encoded(encode)
            return
        stage = partial(_encode_rows, self._rows, encode)
        for cut in self._split_batches():
            # A resumed job may write another format, so it must not find these parts.
            for name in job.stream("Writing", f"rows-{secrets.token_hex(4)}", stage, cut):
                yield job.work[name]["rows"].tobytes()
                job.work.discard([name])

    def rows(self, numbers: Sequence[int]) -> Columns:
        return self._rows.of(self.passages.take(np.array(numbers, np.int64)))

    @cached_property
    def _rows(self) -> PassageRows:
        segments, context = self.passages.corpus.segments, self.settings.context
        return PassageRows(segments, tuple(self.schema), context, self._shown_fields)

    def _split_batches(self) -> Iterator[list[Records]]:
        """Yield each stored batch of passages, split into pieces with a bounded amount of text."""
        for batch in self.passages.batches():
            weights = shorter_side(batch) + (self.settings.context + _WORDS_PER_ROW)
            yield [batch[some.start : some.stop] for some in partition(weights, _WORDS_PER_BATCH)]

    @cached_property
    def shares(self) -> Shares:
        return shares_of(self.passages)

    @cached_property
    def duplicates(self) -> Listing[Overmatch]:
        """The pairs that PAIR's overmatch test flagged as duplicates. Empty if it is off."""
        ids = self.passages.corpus.ids
        rows = [(ids[a], ids[b], *rest) for a, b, *rest in self.passages.flagged.tolist()]
        return Listing(Overmatch, rows, "pair", views=self.views.plain)

    def headline(self) -> str:
        passages = self.passages
        documents = counted(len(passages.documents), "document")
        if not len(passages):
            return f"No reused passages in {documents}"
        boilerplate = passages.boilerplate_count
        return (
            f"{counted(len(passages), 'passage')}"
            f"{f' ({boilerplate:,} boilerplate)' if boilerplate else ''} "
            f"in {counted(len(passages.family_sizes), 'family', 'families')} "
            f"and {counted(passages.pair_count, 'pair')}, from {documents}"
        )

    def advice(self) -> str:
        """Suggest which options to loosen, for when nothing was found."""
        if len(self.passages.documents) == 1 and not self.settings.within:
            within = advice(": ", Option("within", True), " finds repeats inside it")
            return Message("There is only one document", within, ".")
        looser: list[tuple[object, ...]] = []
        if (min_words := preset_for(self.settings).min_words) > 1:
            looser.append((Option("min_words"), f" below {min_words} for shorter passages"))
        for preset, purpose in (("paraphrase", " for reworded text"), ("ocr", " for scans")):
            looser += [(Option("preset", preset), purpose)] * (
                self.settings.preset not in (preset, "meaning")
            )
        return "" if len(self.duplicates) else try_one_of(looser)

    @property
    def notes(self) -> list[str]:
        corpus = self.passages.corpus
        empty = np.flatnonzero(corpus.lengths == 0).tolist()
        wordless = [corpus.ids[number] for number in empty]
        notes = reading_notes(self.intake, wordless, self.text_settings)
        notes += date_notes(*self.passages.date_doubts)
        if self.passages.has_dates:
            matched = np.flatnonzero(self.passages.partitions.of_document >= 0)
            notes += century_notes(corpus, matched)
        if disguised := self._ids_with_lookalikes():
            notes.append(
                "Letters were swapped for look-alikes from another script in "
                f"{counted(len(disguised), 'document')}: {some_of(disguised)}. "
                "They were matched as the letters that they imitate."
            )
        if len(self.duplicates):
            names = [f"{pair.a} = {pair.b}" for pair in self.duplicates]
            note = f"Flagged {counted(len(names), 'pair')} as duplicates instead of aligning them"
            listing = " ", Option("duplicates"), " lists them; "
            steps = advice(*listing, Option("check_overmatch", False), " aligns them.")
            notes.append(Message(f"{note}: {some_of(names)}.", steps))
        if capped := self.passages.capped_shingles:
            note = f"{counted(capped, 'shingle')} with over {self.settings.max_copies} copies: "
            step = advice(" ", Option("max_copies"), " raises the limit.")
            notes.append(Message(note, "each copy is linked to its closest, not to all.", step))
        return notes

    def _ids_with_lookalikes(self) -> list[str]:
        """Return the documents whose passages have look-alike letters from another script."""
        if self.text_settings.normalize == "none":
            return []
        corpus, found, budget = self.passages.corpus, set[int](), _CHARACTERS_CHECKED
        for batch in self.passages.batches():
            offsets = np.concatenate([batch["a_offsets"], batch["b_offsets"]])
            spans = union(sides_of(batch).group, *offsets.T)
            # Keep the spans that start within the budget. Each costs its length, and a fixed amount
            # for the read.
            sizes = np.cumsum(spans.end - spans.start + _CHARACTERS_PER_READ)
            spans, budget = (
                spans.only(sizes - (spans.end - spans.start) <= budget),
                budget - sizes[-1:].sum(),
            )
            texts = (each.text for each in corpus.segments.documents(spans.group))
            for text, number, start, end in zip(texts, *(x.tolist() for x in spans), strict=True):
                if number not in found and disguised_words(text[start:end]):
                    found.add(number)
            if budget < 0:
                break
        return [corpus.ids[number] for number in sorted(found)]

    def settings_used(self) -> dict[str, Any]:
        """The main options as they applied, and every other one that is not at its default."""
        preset, corpus = preset_for(self.settings), self.passages.corpus
        used: dict[str, Any] = {
            "preset": self.settings.preset,
            "min_words": preset.min_words,
            "unit": preset.unit,
            "ngram": preset.seeding.shortest,
            "normalize": self.text_settings.normalize,
            "stem": self.text_settings.stem_language or "none",
            "max_copies": self.settings.max_copies,
        }
        if self.passages.model:
            used["model"] = self.passages.model
        if self.text_settings.word_pattern == PAIR_WORDS["word_pattern"]:
            used["word_pattern"] = "PAIR's"
        for name, value in changed_settings(self.settings, self.text_settings).items():
            used.setdefault(name, value)
        if corpus.references is not None:
            used["against"] = counted(len(corpus.references), "document")
        if corpus.templates:
            used["ignore"] = some_of([corpus.ids[number] for number in corpus.templates])
        return used


def _encode_rows(
    rows: PassageRows, encode: Callable[[Columns], bytes], _: Workspace, passages: Records
) -> Contents:
    return {"rows": np.frombuffer(encode(rows.of(passages)), np.uint8)}


@dataclass(frozen=True, eq=False, repr=False)
class Alignment(PassageResult[Passage]):
    """The passages that `align` found, by their documents' dates and ids, and then by offset."""

    row_type = Passage
    listed_pairs: int | None
    """How many pairs `only_pairs` named, if it was given."""

    def settings_used(self) -> dict[str, Any]:
        used, listed = super().settings_used(), self.listed_pairs
        return used if listed is None else used | {"only_pairs": counted(listed, "pair")}
