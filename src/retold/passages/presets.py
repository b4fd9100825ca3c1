"""The aligner's constants. A preset is one choice of them.

Scores are in nats: a matched token earns its surprise, and every departure from a straight copy
costs roughly the logarithm of how unlikely it is in that kind of reuse. Lengths count symbols:
words, or letters when the unit is `char`.
"""

from typing import Literal, NamedTuple

Unit = Literal["word", "char"]
PresetName = Literal["default", "paraphrase", "ocr", "pair"]


class Seeding(NamedTuple):
    shortest: int
    longest: int
    """A seed is the shortest shingle within these lengths that is rare enough."""
    selectivity: float
    """Rare enough means a surprise of ln(symbols searched) plus this."""
    whole: int = 0
    """If not 0, a text of at least this length that ends before it is rare is a shingle too."""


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


class Growth(NamedTuple):
    """PAIR's limits on a pair of ranges, by their sets of distinct shingles."""

    shingle: int
    bilateral: float
    unilateral: float
    """The least shared part of the two sets' union, and of each set."""
    max_gap: int
    """The most shingles in a row that the other range lacks."""
    least_shared: int


class Overmatch(NamedTuple):
    """Two documents are duplicates if they share more than so many shingles, or such a share."""

    shingles: int
    share: float
    shortest_text: int
    """A text with fewer shingles is exempt."""


class Preset(NamedTuple):
    unit: Unit
    stem: str | None
    min_words: int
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
    growth: Growth | None = None
    """If given, this takes the place of extending, joining and selecting."""
    overmatch: Overmatch | None = None


DEFAULT = Preset(
    unit="word",
    stem=None,
    min_words=7,
    seeding=Seeding(shortest=3, longest=7, selectivity=8.0),
    extension=Extension(
        scale=1.0, break_cost=3.5, skip_cost=0.9, shift_cost=1.8, back_cost=3.0, reach=12,
        patience=20.0, margin=4.0, keep=28.0, trust=0.4, sure_run=7,
    ),
    joining=Joining(a_gap=30, b_gap=30, move=40, join_cost=16.0, gap_cost=0.3),
    accept=38.0,
)  # fmt: skip

PARAPHRASE = Preset(
    unit="word",
    stem="english",
    min_words=25,
    seeding=Seeding(shortest=2, longest=5, selectivity=0.0),
    extension=Extension(
        scale=0.9, break_cost=1.5, skip_cost=0.6, shift_cost=1.0, back_cost=0.5, reach=12,
        patience=16.0, trust=0.5, margin=2.0, keep=16.0, sure_run=25,
    ),
    joining=Joining(a_gap=40, b_gap=50, move=200, join_cost=20.0, gap_cost=0.2),
    accept=44.0,
    snap=8,
    summary=Summary(
        Joining(a_gap=30, b_gap=500, move=2000, join_cost=10.0, gap_cost=0.0),
        accept=80.0, stretch=2.5, dominance=0.85,
    ),
    best_source_only=True,
)  # fmt: skip

OCR = Preset(
    unit="char",
    stem=None,
    min_words=7,
    seeding=Seeding(shortest=6, longest=20, selectivity=14.0),
    extension=Extension(
        scale=0.35, break_cost=0.7, skip_cost=0.8, shift_cost=3.0, back_cost=3.0, reach=10,
        patience=16.0, margin=4.0, keep=18.0, trust=0.6, sure_run=30,
    ),
    joining=Joining(a_gap=150, b_gap=150, move=180, join_cost=18.0, gap_cost=0.04),
    accept=45.0,
)  # fmt: skip

PAIR_GROWTH = Growth(shingle=3, bilateral=0.5, unilateral=0.5, max_gap=5, least_shared=2)
NO_LIMITS = Growth(shingle=3, bilateral=0.0, unilateral=0.0, max_gap=2**31, least_shared=1)
PAIR_OVERMATCH = Overmatch(shingles=10_000, share=0.5, shortest_text=5000)
# PAIR reads bytes, and takes every one above ASCII for a letter.
PAIR_WORDS = {
    "word_pattern": r"[&A-Za-z0-9\x7f-\U0010ffff][&A-Za-z0-9\x7f-\U0010ffff';]*",
    "omit_numerals": True,
}
PAIR = DEFAULT._replace(min_words=1, growth=PAIR_GROWTH, overmatch=PAIR_OVERMATCH)

PRESETS: dict[PresetName, Preset] = {
    "default": DEFAULT,
    "paraphrase": PARAPHRASE,
    "ocr": OCR,
    "pair": PAIR,
}
