"""What a preset is made of: kinds of evidence, and the constants of each stage.

Scores are in nats: a matched token earns its surprise, and every departure from a straight copy
costs roughly the logarithm of how unlikely it is in that kind of reuse. Lengths count symbols:
words, or letters when the unit is `char`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from retold.model.arrays import Int64s, Records
from retold.passages.layout import Layout
from retold.passages.rarity import Rarity
from retold.runtime.job import Job
from retold.runtime.workspace import Workspace
from retold.store.symbols import Symbols, Unit

if TYPE_CHECKING:
    from retold.meaning.model import Model


class Seeding(NamedTuple):
    shortest: int
    longest: int
    """A seed is the shortest shingle within these lengths that is rare enough."""
    selectivity: float
    """Rare enough means a surprise of ln(symbols searched) plus this."""
    whole: int = 0
    """If not 0, a text of at least this length that ends before it is rare is a shingle too."""
    poor_below: float = 0.0
    """A longest shingle with less surprise than this goes on until chance cannot explain it."""


class WholeText(NamedTuple):
    """A text that is copied whole is a passage, however short it is for one otherwise."""

    inside_another: int
    of_both: int
    """The fewest matched symbols, if it is all of one text or all of both."""
    share: float
    """So much of a text must be matched. With more than 1, no text is whole."""


NEVER_WHOLE = WholeText(0, 0, 2.0)
WHOLE_WORDS = WholeText(inside_another=5, of_both=3, share=0.8)


class Extension(NamedTuple):
    scale: float
    """The share of its surprise that a match earns: neighbouring symbols are not independent."""
    break_cost: float
    skip_cost: float
    shift_cost: float
    """A break costs `break_cost`, `skip_cost` a skipped symbol, and this times ln(1 + shift)."""
    back_cost: float
    """Extra, for going back to an earlier place on side b."""
    reach: int
    """How far from the expected place on side b a match is looked for."""
    patience: float
    trust: float
    """Give up `patience` below the best score, or this share of it if that is less."""
    margin: float
    """An end moves past a break only for this much gain, so chance does not blur it."""
    keep: float
    sure_run: int
    """A fragment is kept if it has this score, or a verbatim run this long."""
    least_worth: float = 0.0
    """A run that scores less for each symbol is of a few that its documents use over and over."""
    whole: WholeText = NEVER_WHOLE


class Joining(NamedTuple):
    a_gap: int
    b_gap: int
    """The widest gap that is bridged, on each side."""
    move: int
    """How far back a reordered piece may lie."""
    join_cost: float
    gap_cost: float
    """A join costs `join_cost`, and this for each symbol between the pieces."""


class Summary(NamedTuple):
    """A short passage that draws on pieces spread over a long one."""

    joining: Joining
    accept: float
    stretch: float
    """The source must be this many times as long."""
    dominance: float
    """No one close passage may hold this share of the score."""


class Found(NamedTuple):
    fragments: Records
    flagged: Records


class Candidates(Protocol):
    """What one kind of evidence has found worth a closer look, in a whole scope."""

    @property
    def capped(self) -> int:
        """How many of them were too frequent to be followed to all their copies."""

    def costs(self, work: Workspace) -> Int64s:
        """By batch, the bytes that `fragments` will take."""

    def fragments(self, work: Workspace, batches: range) -> Found:
        """Those whose side a is in these batches. Their scores are in nats."""


Evidence = Callable[[Job, "Search"], Candidates]
"""A kind of evidence. It may run stages of its own, and what it returns goes to every task."""


class Further(NamedTuple):
    fragments: Records
    paired: Records
    """PASSAGE records of the sentences in them that answer to each other."""


class FurtherCandidates(Protocol):
    """Those of evidence that is so costly that it first asks what is known. It only ever adds."""

    def costs(self, work: Workspace) -> Int64s: ...

    def fragments(self, work: Workspace, batches: range, known: Records) -> Further: ...


Refining = Callable[["Search", Records], tuple[Records, Int64s]]
"""From passages to parts of them, each with the row that it lies in."""


class Preset(NamedTuple):
    unit: Unit
    stem: str | None
    min_words: int
    evidence: tuple[Evidence, ...]
    seeding: Seeding
    extension: Extension
    joining: Joining
    accept: float
    """The score of a passage that is not simply a verbatim run of `min_words`."""
    snap: int = 0
    """A reworded end moves out to a sentence break within this many words."""
    summary: Summary | None = None
    best_source_only: bool = False
    """Drop a passage when either side, not only both, lies inside stronger ones of its pair."""
    joins: bool = True
    """If not, the evidence is given all its seeds, and its fragments are the passages."""
    refine: Refining | None = None
    further_evidence: Callable[[Job, "Search"], FurtherCandidates] | None = None
    min_further_words: int = 0
    model: "Model | None" = None


@dataclass(frozen=True)
class Search:
    """One scope, and the rules by which it is searched."""

    layout: Layout
    preset: Preset
    max_copies: int
    rarity_parts: list[str] | None
    """By segment. Without them, no symbol is rare."""
    is_symmetric: bool = False
    """False when side a is known to be the one that borrows."""
    hits: str | None = None
    """If the references are in an index: the part that says where they have a query's shingles."""

    @property
    def links_closest(self) -> bool:
        return self.layout.links_closest and self.preset.joins

    def rarity(self, work: Workspace, member: int, symbols: Symbols) -> Rarity:
        if self.rarity_parts is None:
            return Rarity(np.zeros(len(symbols.hashes)), np.zeros(len(symbols.hashes), np.uint8))
        return Rarity(*map(work[self.rarity_parts[member]].__getitem__, Rarity._fields))
