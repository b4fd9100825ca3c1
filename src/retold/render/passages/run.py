"""One finished `align` job: its rows, and what there is to say about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from retold.model.arrays import partition
from retold.model.spans import union
from retold.passages.aligner import Passages
from retold.passages.pieces import sides_of
from retold.passages.presets import PAIR_WORDS
from retold.passages.settings import AlignSettings
from retold.passages.shares import Shares, shares_of
from retold.readers.intake import Intake
from retold.render.notebook import PLAIN
from retold.render.passages.pairs import Pairs, pairs_of
from retold.results.base import Listing
from retold.results.notes import changed_settings, date_notes, reading_notes, swapped_letter_notes
from retold.results.wording import counted, some_of
from retold.text.lookalikes import disguised_words
from retold.text.settings import TextSettings
from retold.writers.tables import Columns, Schema

if TYPE_CHECKING:
    from retold.runtime.job import Job

_COLUMNS = {
    "a": str,
    "a_start": int,
    "a_end": int,
    "b": str,
    "b_start": int,
    "b_end": int,
    "words": int,
    "similarity": float,
    "family": int,
    "boilerplate": bool,
    "a_text": str,
    "b_text": str,
}
_LOCATOR_COLUMNS = {"a_locator": str, "b_locator": str}
_CONTEXT_COLUMNS = {f"{side}_{part}": str for side in "ab" for part in ("before", "after")}
_WORDS_A_BATCH = 500_000
# A note is not worth reading all of a huge corpus again.
_CHARACTERS_CHECKED, _CHARACTERS_A_READ = 50_000_000, 2000


@dataclass(frozen=True, slots=True)
class Overmatch:
    """Two documents that share so much that they were flagged as duplicates, and not aligned."""

    a: str
    b: str
    shingles: int
    """The distinct shingles that both have."""
    a_share: float
    """The share of a's shingles that b has too."""
    b_share: float


@dataclass(frozen=True)
class AlignRun:
    passages: Passages
    settings: AlignSettings
    text_settings: TextSettings
    intake: Intake
    listed_pairs: int | None
    job: "Job | None" = field(default=None, kw_only=True)

    @property
    def schema(self) -> Schema:
        locators = _LOCATOR_COLUMNS if self.passages.corpus.has_locators else {}
        return _COLUMNS | locators | (_CONTEXT_COLUMNS if self.settings.context else {})

    @property
    def token_name(self) -> str:
        return "word"

    @property
    def opening_view(self) -> str:
        """The address at which the HTML report opens, if not the overview."""
        return ""

    def __len__(self) -> int:
        return len(self.passages)

    def batches(self) -> Iterator[Columns]:
        """The texts are cut out a batch at a time: together they can be many times the corpus."""
        weights = self.passages.words.astype(np.int64) + self.settings.context
        return map(self.rows, partition(weights, _WORDS_A_BATCH))

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen = self.passages.take(np.array(numbers, np.int64))
        documents, context = chosen.corpus.documents, self.settings.context
        columns: dict[str, Any] = {
            "words": chosen.words.tolist(),
            "similarity": chosen.similarity.tolist(),
            "family": (chosen.family + 1).tolist(),
            "boilerplate": chosen.boilerplate.tolist(),
        }
        for side in "ab":
            starts, ends = (offsets.tolist() for offsets in chosen.offsets(side))
            sources = [documents[number] for number in chosen.spans[side].tolist()]
            places = list(zip(sources, starts, ends, strict=True))
            columns[side] = [source.id for source in sources]
            columns[f"{side}_start"], columns[f"{side}_end"] = starts, ends
            columns[f"{side}_text"] = [source.text[i:j] for source, i, j in places]
            if chosen.corpus.has_locators:
                columns[f"{side}_locator"] = [source.locate(i) for source, i, _ in places]
            if context:
                columns[f"{side}_before"] = [s.text[max(i - context, 0) : i] for s, i, _ in places]
                columns[f"{side}_after"] = [s.text[j : j + context] for s, _, j in places]
        return columns

    @cached_property
    def pairs(self) -> Pairs:
        return pairs_of(self.passages)

    @cached_property
    def shares(self) -> Shares:
        pairs = self.pairs
        return shares_of(self.passages, pairs.of_passage, np.array([pairs.a, pairs.b]))

    @cached_property
    def flagged(self) -> Listing[Overmatch]:
        """The pairs that the overmatch test took for duplicates."""
        documents = self.passages.corpus.documents
        found = self.passages.duplicates[["a", "b", "shingles", "a_share", "b_share"]].tolist()
        rows = [(documents[a].id, documents[b].id, *rest) for a, b, *rest in found]
        return Listing(Overmatch, rows, "pair", views=PLAIN)

    def headline(self) -> str:
        passages = self.passages
        documents = counted(len(passages.corpus.distinct), "document")
        if not len(passages):
            return f"No reused passages in {documents}"
        boilerplate = int(passages.boilerplate.sum())
        return (
            f"{counted(len(passages), 'passage')}"
            f"{f' ({boilerplate:,} boilerplate)' if boilerplate else ''} "
            f"in {counted(int(passages.family.max()) + 1, 'family', 'families')} "
            f"and {counted(len(self.pairs.a), 'pair')}, from {documents}"
        )

    def advice(self) -> str:
        """What to loosen when nothing was found."""
        if len(self.passages.corpus.distinct) == 1 and not self.settings.within:
            return "There is only one document: --within finds repeats inside it."
        if len(self.flagged):
            return ""
        looser = []
        if (min_words := self.settings.constants().min_words) > 1:
            looser.append(f"--min-words below {min_words} for shorter passages")
        if self.settings.preset != "paraphrase":
            looser.append("--preset paraphrase for reworded text")
        if self.settings.preset != "ocr":
            looser.append("--preset ocr for scans")
        return f"Try {', or '.join(looser)}."

    @property
    def notes(self) -> list[str]:
        corpus = self.passages.corpus
        empty = np.flatnonzero(corpus.lengths == 0).tolist()
        wordless = [corpus.ids[number] for number in empty]
        notes = reading_notes(self.intake, wordless, self.text_settings)
        notes += date_notes(*self.passages.date_doubts)
        notes += swapped_letter_notes(self._disguised())
        if len(self.flagged):
            names = [f"{pair.a} = {pair.b}" for pair in self.flagged]
            notes.append(
                f"Flagged {counted(len(names), 'pair')} as duplicates instead of aligning them: "
                f"{some_of(names)}. --duplicates lists them; check_overmatch = false aligns them."
            )
        if capped := self.passages.capped_shingles:
            notes.append(
                f"{counted(capped, 'shingle')} with over {self.settings.max_copies} copies: each "
                "copy is linked to a few others, not to all. --max-copies raises the limit."
            )
        return notes

    def _disguised(self) -> list[str]:
        """The documents in whose passages look-alikes stand for letters."""
        if self.text_settings.normalize == "none":
            return []
        passages, found = self.passages, dict[int, str]()
        starts, ends = map(np.concatenate, zip(*map(passages.offsets, "ab"), strict=True))
        spans = union(sides_of(passages.spans).group, starts, ends)
        sizes = np.cumsum(spans.end - spans.start + _CHARACTERS_A_READ)
        spans = spans.only(sizes - (spans.end - spans.start) <= _CHARACTERS_CHECKED)
        for number, start, end in zip(*(column.tolist() for column in spans), strict=True):
            document = passages.corpus.documents[number]
            if number not in found and disguised_words(document.text[start:end]):
                found[number] = document.id
        return list(found.values())

    def settings_used(self) -> dict[str, Any]:
        """The main options as they applied, and every other one that is not at its default."""
        preset, corpus = self.settings.constants(), self.passages.corpus
        used: dict[str, Any] = {
            "preset": self.settings.preset,
            "min_words": preset.min_words,
            "unit": preset.unit,
            "ngram": preset.seeding.shortest,
            "normalize": self.text_settings.normalize,
            "stem": self.text_settings.stem_language or "none",
            "max_copies": self.settings.max_copies,
        }
        used |= (
            {"word_pattern": "PAIR's"}
            if self.text_settings.word_pattern == PAIR_WORDS["word_pattern"]
            else {}
        )
        for name, value in changed_settings(self.settings, self.text_settings).items():
            used.setdefault(name, value)
        if corpus.references is not None:
            used["against"] = counted(len(corpus.references), "document")
        if self.listed_pairs is not None:
            used["only_pairs"] = counted(self.listed_pairs, "pair")
        if corpus.templates:
            used["ignore"] = some_of([corpus.documents[number].id for number in corpus.templates])
        return used
