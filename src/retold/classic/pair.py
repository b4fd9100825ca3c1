"""Builds the aligner's preset from PAIR's growth rule and its test for duplicate documents."""

from functools import partial
from typing import Any

import numpy as np

from retold.classic.pair_growth import Growth, grow_pairs
from retold.classic.pair_overmatch import Overmatch, set_aside
from retold.meaning.model import Model
from retold.model.arrays import Int64s, Records, concatenated
from retold.passages.evidence.extension import extended_seeds
from retold.passages.evidence.seeded import SeededCandidates
from retold.passages.layout import lay_out
from retold.passages.presets import preset_for
from retold.passages.records import FRAGMENT, PASSAGE, set_sides, sides_of
from retold.passages.rules import Preset, Search
from retold.passages.scopes import ANY_SERIES, STRETCH, Scope
from retold.passages.search import run_search
from retold.passages.settings import AlignSettings
from retold.runtime.job import Job
from retold.runtime.workers import Workers

PAIR_GROWTH = Growth(shingle=3, bilateral=0.5, unilateral=0.5, max_gap=5, least_shared=2)
NO_LIMITS = Growth(shingle=3, bilateral=0.0, unilateral=0.0, max_gap=2**31, least_shared=1)
PAIR_OVERMATCH = Overmatch(shingles=10_000, share=0.5, shortest_text=5000)
# PAIR reads bytes, and takes every one above ASCII for a letter.
PAIR_WORDS = {
    "word_pattern": r"[&A-Za-z0-9\x7f-\U0010ffff][&A-Za-z0-9\x7f-\U0010ffff';]*",
    "omit_numerals": True,
}


def text_defaults(settings: AlignSettings) -> dict[str, Any]:
    """Returns the preset's word rules, which apply where the user gives none."""
    return {"stem": preset_for(settings).stem, **(PAIR_WORDS if settings.preset == "pair" else {})}


def preset_with_limits(settings: AlignSettings, model: Model | None = None) -> Preset:
    """Returns the aligner's preset, with those of PAIR's rules that the settings ask for."""
    preset = preset_for(settings)._replace(model=model)
    shingle = preset.seeding.shortest
    growth = _given(
        bilateral=settings.min_bilateral_overlap,
        unilateral=settings.min_unilateral_overlap,
        max_gap=settings.max_gap,
        least_shared=settings.min_pair_shingles,
    )
    overmatch = _given(
        shingles=settings.max_doc_shingles_matches,
        share=settings.max_doc_percent_matches,
        shortest_text=settings.min_doc_length_match_test,
    )
    usual, screen = settings.preset == "pair" or bool(overmatch), None
    if usual if settings.check_overmatch is None else settings.check_overmatch:
        screen = partial(set_aside, rule=PAIR_OVERMATCH._replace(**overmatch), shingle=shingle)
    if settings.preset == "pair":
        grow = partial(grow_pairs, rule=PAIR_GROWTH._replace(**growth, shingle=shingle))
        return preset._replace(evidence=(partial(SeededCandidates.of, grow=grow, screen=screen),))
    if growth:
        in_words = settings.ngram if preset.unit == "word" else None
        limits = NO_LIMITS._replace(**growth, shingle=in_words or NO_LIMITS.shingle)
        preset = preset._replace(refine=partial(_cut_to_limits, limits))
    screened = partial(extended_seeds, screen=screen)
    evidence = tuple(screened if each is extended_seeds else each for each in preset.evidence)
    return preset._replace(evidence=evidence)


def _cut_to_limits(limits: Growth, search: Search, passages: Records) -> tuple[Records, Int64s]:
    """Returns the parts of the passages that meet PAIR's limits, and the passage that each is from.

    It runs PAIR within each passage by itself: the two sides are stretches of a group of their own.
    """
    stretches, count = np.zeros(2 * len(passages), STRETCH), len(passages)
    stretches["document"], stretches["start"], stretches["end"] = sides_of(passages)
    stretches["series"], stretches["group"] = ANY_SERIES, np.tile(np.arange(count), 2)
    stretches["is_query"][:count] = True
    stretches["rank"] = 2 * stretches["group"] + stretches["is_query"]
    evidence = partial(SeededCandidates.of, grow=partial(grow_pairs, rule=limits), screen=None)
    preset = preset_for(AlignSettings(preset="pair", ngram=limits.shingle))
    job, scope = (
        Job.in_memory(Workers(1)),
        Scope(stretches[np.argsort(stretches["rank"])], True, False),
    )
    layout = lay_out(job, search.layout.segments, "word", scope, indexed=False)
    inner = Search(layout, preset._replace(evidence=(evidence,)), search.max_copies, None)
    parts, _ = run_search(job, inner, lambda _, chosen, stretches: {"fragments": chosen.fragments})
    found = concatenated([np.empty(0, FRAGMENT), *(job.work[name]["fragments"] for name in parts)])
    pairs, sides, table = np.zeros(len(found), PASSAGE), sides_of(found), layout.table(job.work)
    set_sides(pairs, sides._replace(group=table.stretches["document"][sides.group]))
    return pairs, table.stretches["group"][found["a"]].astype(np.int64)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
