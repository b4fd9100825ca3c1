"""One finished `align` job: its rows, and what there is to say about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from retold.classic.pair import PAIR_WORDS
from retold.model.arrays import Records, partition
from retold.model.spans import union
from retold.passages.presets import preset_for
from retold.passages.records import shorter_side, sides_of
from retold.passages.settings import AlignSettings
from retold.passages.shares import Shares, shares_of
from retold.passages.table import Passages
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
_WORDS_A_BATCH, _WORDS_A_ROW = 500_000, 50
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

    @property
    def job(self) -> "Job":
        return self.passages.job

    @property
    def schema(self) -> Schema:
        locators = _LOCATOR_COLUMNS if self.passages.has_locators else {}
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
        for batch in self.passages.batches():
            weights = shorter_side(batch) + (self.settings.context + _WORDS_A_ROW)
            for some in partition(weights, _WORDS_A_BATCH):
                yield self._columns(batch[some.start : some.stop])

    def rows(self, numbers: Sequence[int]) -> Columns:
        return self._columns(self.passages.take(np.array(numbers, np.int64)))

    def _columns(self, chosen: Records) -> Columns:
        context = self.settings.context
        columns: dict[str, Any] = {
            "words": shorter_side(chosen).tolist(),
            "similarity": chosen["similarity"].tolist(),
            "family": (chosen["family"] + 1).tolist(),
            "boilerplate": chosen["boilerplate"].tolist(),
        }
        for side in "ab":
            starts, ends = chosen[f"{side}_offsets"].T.tolist()
            sources = list(map(self.passages.corpus.document, chosen[side].tolist()))
            places = list(zip(sources, starts, ends, strict=True))
            columns[side] = [source.id for source in sources]
            columns[f"{side}_start"], columns[f"{side}_end"] = starts, ends
            columns[f"{side}_text"] = [source.text[i:j] for source, i, j in places]
            if self.passages.has_locators:
                columns[f"{side}_locator"] = [source.locate(i) for source, i, _ in places]
            if context:
                columns[f"{side}_before"] = [s.text[max(i - context, 0) : i] for s, i, _ in places]
                columns[f"{side}_after"] = [s.text[j : j + context] for s, _, j in places]
        return {name: columns[name] for name in self.schema}

    @cached_property
    def shares(self) -> Shares:
        return shares_of(self.passages)

    @cached_property
    def flagged(self) -> Listing[Overmatch]:
        """The pairs that the overmatch test took for duplicates."""
        ids = self.passages.corpus.ids
        rows = [(ids[a], ids[b], *rest) for a, b, *rest in self.passages.flagged.tolist()]
        return Listing(Overmatch, rows, "pair", views=PLAIN)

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
        """What to loosen when nothing was found."""
        if len(self.passages.documents) == 1 and not self.settings.within:
            return "There is only one document: --within finds repeats inside it."
        if len(self.flagged):
            return ""
        looser = []
        if (min_words := preset_for(self.settings).min_words) > 1:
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
        corpus, found, room = self.passages.corpus, set[int](), _CHARACTERS_CHECKED
        for batch in self.passages.batches():
            offsets = np.concatenate([batch["a_offsets"], batch["b_offsets"]])
            spans = union(sides_of(batch).group, *offsets.T)
            for number, start, end in zip(*(column.tolist() for column in spans), strict=True):
                if room < 0:
                    return [corpus.ids[number] for number in sorted(found)]
                if number not in found and disguised_words(corpus.document(number).text[start:end]):
                    found.add(number)
                room -= end - start + _CHARACTERS_A_READ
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
            used["ignore"] = some_of([corpus.ids[number] for number in corpus.templates])
        return used
