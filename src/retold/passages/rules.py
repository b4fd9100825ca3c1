"""The types that make up a preset: kinds of evidence, and the constants of each stage.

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
from retold.store.symbols import Symbols
from retold.text.settings import Unit

if TYPE_CHECKING:
    from retold.meaning.model import Model


class Seeding(NamedTuple):
    """How the shingle at each position is chosen."""

    shortest: int
    longest: int
    """A seed is the shortest shingle within these lengths that is rare enough."""
    selectivity: float
    """Rare enough means a surprise of ln(symbols searched) plus this."""
    whole: int = 0
    """If not 0, a whole text of at least this length is a shingle, however common its symbols."""
    low_surprise: float = 0.0
    """A shingle of the longest length with less surprise than this is lengthened, until chance
    cannot explain a match."""


class WholeText(NamedTuple):
    """When a short text that is copied whole is a passage, though it is under `min_words`."""

    inside_another: int
    """The fewest matched symbols, if the text lies inside a longer one."""
    of_both: int
    """The fewest matched symbols, if they are all of both texts."""
    share: float
    """The share of the shorter text that must be matched. Over 1, no text counts as whole."""


NEVER_WHOLE = WholeText(0, 0, 2.0)
WHOLE_WORDS = WholeText(inside_another=5, of_both=3, share=0.8)
"""A short text counts as copied whole if four fifths of it match in at least five words, or in
three if that is all of both texts."""


class Extension(NamedTuple):
    """The scores and limits with which `evidence/extension.py` grows a seed.

    Scores and costs are in nats. A match earns its symbol's surprise, which is stored as its
    weight. A `break_cost` far above `x_drop` forbids all edits.
    """

    scale: float
    """The share of its surprise that a match earns: neighbouring symbols are not independent."""
    break_cost: float
    """The cost of a break: any match that does not directly follow the last on both sides."""
    skip_cost: float
    """The cost of each symbol of side a that is skipped."""
    shift_cost: float
    """A break that shifts the diagonal by n also costs this times ln(1 + n)."""
    back_cost: float
    """The extra cost of going back to an earlier place on side b."""
    reach: int
    """How far from the expected place on side b a match is looked for."""
    x_drop: float
    """A walk stops once it is this far below its best score."""
    x_drop_share: float
    """It also stops once it has lost this share of the fragment's best score."""
    margin: float
    """An end moves past a break only for this much gain, so chance does not blur it."""
    min_score: float
    """A fragment with this score is kept for joining."""
    sure_run: int
    """A fragment with a verbatim run this long is a passage, whatever its score."""
    min_score_per_symbol: float = 0.0
    """A run does not count as sure if it scores less than this for each symbol. It then consists of
    a few symbols that its documents use over and over."""
    whole: WholeText = NEVER_WHOLE
    prefilters: bool = False
    """Whether seeds pass `evidence/prefilter.py` first. That pays where most of them are chance."""
    lone_score: float = 0.0
    """The prefilter must hope for this much from a seed that has no other `near` it."""
    near: tuple[int, int] = (0, 0)
    """Distances on the two sides, in either order. They exceed the gaps that are joined."""


class Joining(NamedTuple):
    """The limits and costs with which `joining.py` joins fragments."""

    a_gap: int
    b_gap: int
    """The widest gap that is bridged, on each side."""
    max_move: int
    """How far back a reordered piece may lie."""
    join_cost: float
    gap_cost: float
    """A join costs `join_cost`, and this for each symbol between the pieces."""


SUMMARY_RATIO = 2.5
"""A summary's source is over this many times as long as the summary."""


class Summary(NamedTuple):
    """The rule for a summary: a short passage that draws on pieces spread over a long one."""

    joining: Joining
    min_score: float
    max_part_share: float
    """The strongest single piece must have less than this share of the score."""
    max_part_length: int
    """A longer piece is a copy, and stays a passage by itself."""


class Found(NamedTuple):
    """What evidence yields for some batches: FRAGMENT records, and FLAGGED pairs of documents."""

    fragments: Records
    flagged: Records


class Candidates(Protocol):
    """What one kind of evidence has found worth a closer look, in a whole scope."""

    @property
    def capped(self) -> int:
        """How many shingles were too frequent to be followed to all their copies."""

    def costs(self, work: Workspace) -> Int64s:
        """For each batch, the bytes of memory that `fragments` will take."""

    def fragments(self, work: Workspace, batches: range) -> Found:
        """The fragments whose side a is in these batches. Their scores are in nats."""


Evidence = Callable[[Job, "Search"], Candidates]
"""A kind of evidence. It may run stages of its own, and what it returns goes to every task."""


class Further(NamedTuple):
    """FRAGMENT records, together with any sentences in them that were paired by meaning."""

    fragments: Records
    paired: Records
    """PASSAGE records, one for each few sentences that correspond."""


class FurtherCandidates(Protocol):
    """Like `Candidates`, for evidence so costly that it runs last and skips what is known.

    It only ever adds to the passages.
    """

    def costs(self, work: Workspace) -> Int64s:
        """For each batch, the bytes of memory that `fragments` will take."""

    def fragments(self, work: Workspace, batches: range, known: Records) -> Further:
        """The fragments to add in these batches, given those that are `known` already."""


Refining = Callable[["Search", Records], tuple[Records, Int64s]]
"""Cuts passages down to parts of them. Returns the parts, and the row that each lies in."""


class Preset(NamedTuple):
    """Everything that decides what counts as a passage."""

    unit: Unit
    stem: str | None
    min_words: int
    evidence: tuple[Evidence, ...]
    seeding: Seeding
    extension: Extension
    joining: Joining
    min_score: float
    """The score that a passage needs, unless it has a sure verbatim run."""
    snap: int = 0
    """A reworded end moves out to a sentence break within this many words."""
    summary: Summary | None = None
    best_source_only: bool = False
    """Drop a passage when either side, not only both, lies inside stronger ones of its pair."""
    joins: bool = True
    """If False, each fragment is a passage as it is. None is joined or selected, so `min_score`
    does not apply, and `candidates/limit.py` drops no seeds."""
    whole: WholeText = WHOLE_WORDS
    """In words. `preset_for` converts it for `extension`, unless the user gives `min_words`."""
    refine: Refining | None = None
    further_evidence: Callable[[Job, "Search"], FurtherCandidates] | None = None
    min_further_words: int = 0
    """Takes the place of `min_words` for passages that `further_evidence` finds."""
    model: "Model | None" = None


@dataclass(frozen=True)
class Search:
    """One scope, and the rules by which it is searched."""

    layout: Layout
    preset: Preset
    max_copies: int
    rarity_parts: list[str] | None
    """The part with each segment's `Rarity`. If None, every symbol has a surprise of zero."""
    is_symmetric: bool = False
    """False when side a is known to be the one that borrows."""
    hits: str | None = None
    """If the references are in an index: the part that says where they have a query's shingles."""

    @property
    def links_closest(self) -> bool:
        """Whether the pairs in much-copied text are limited, by `candidates/limit.py`."""
        return self.layout.links_closest and self.preset.joins

    def rarity(self, work: Workspace, member: int, symbols: Symbols) -> Rarity:
        """The `Rarity` of the symbols of segment number `member`."""
        if self.rarity_parts is None:
            return Rarity(np.zeros(len(symbols.hashes)), np.zeros(len(symbols.hashes), np.uint8))
        return Rarity(*map(work[self.rarity_parts[member]].__getitem__, Rarity._fields))
