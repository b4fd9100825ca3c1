"""Links two editions of a work unit by unit, and keeps people's decisions about those links.

A unit is a paragraph, a verse or a row of a table. `links.find_links` is the entry point.

A fixed threshold on a similarity fails once editions lie far apart. The linker therefore scores log
odds, and learns them from the two editions at hand. Its stages, in order:

1. Prepare (`words.py`). Folds spelling, weighs each word by how surprising it is, and cuts units
   into pieces of at most 128 words. Linear.
2. Propose (`retrieval.py`). For each piece, shortlists the pieces of the other edition that share
   its rare features, and adds the unlinked text beside each link. One sort, and at most 1,500
   postings for each piece.
3. Align (`pairing.py`). Aligns two pieces word for word, which gives an *overlap*: a range of words
   in each edition, with its evidence. Starting and stopping are cheapest at the edge of a sentence.
   At most 128² cells for each pair.
4. Calibrate (`calibration.py`). Learns from the sure links the odds of equal words, similar
   spellings, gaps and habitual substitutions. Linear.
5. Decide (`linker.py`, `order.py`, `claims.py`). Adds how well each overlap fits between its
   neighbours. The best ones claim their words, and the unclaimed text goes back to stage 2. Up to
   30 rounds.
6. Fill (`linker.py`). Links unlinked units that stand beside the same link and share words in
   another order. Linear.
7. Classify (`links.py`, `collation.py`). Gathers overlaps into links between units, applies
   people's decisions, and tells which links are revised, split, merged or moved. One sort.

Links claim words rather than units, so splits and merges need no rule of their own. With a sentence
model, `by_meaning.py` links what the words leave unlinked.

`edition.py` reads an edition, and `ids.py` names its units. `project.py` and `project_file.py`
store the links with the log of decisions (`decisions.py`), and `finder.py` searches for a reviewer.
`sources.py` notices that a source file has changed. When it is linked again, `unit_tracking.py`
matches its units with the earlier ones, so that decisions follow their text.
"""
