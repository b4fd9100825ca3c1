"""Finds who copied whom: the printings of each text, their families, and their parents.

A *printing* is one appearance of a text on a page, and a *family* is all the printings of one text.
`trace` runs the aligner, and then these stages on the job's parts. They always run in this process,
never on a cluster. Start at `pipeline.py`.

1. Chain (`chains.py`). Joins the passages that two pages share of one text. A few sorts.
2. Divide (`printings.py`). Unites the chains on a page, and cuts them apart where enough chains
   keep to each side. A second round passes the cuts on to matching pages. One sort for each level
   of cuts.
3. Gather (`families.py`). Unites printings that share most of both. Each extract then joins just
   one longer group, so that nothing short merges two articles. `formulas.py` drops the stock
   phrases of long texts, and `edges.py` widens each printing to where its family starts and ends.
   Linear, and a few sorts.
4. Shortlist (`shortlist.py`). Each word bigram votes for the first printings that hold it, and
   eight candidate parents are kept. One sort for each family, and a pass over the rare bigrams of
   each printing that has votes.
5. Compare (`versions.py`, `differences.py`, `changes.py`). A patience diff of the words, then an
   alignment of the letters between its anchors. A difference is a real change if the pair's own
   rate of scanning errors would seldom produce it. Linear.
6. Weigh (`evidence.py`). Counts the changes that a copy of the candidate would have had to undo,
   and the readings that the candidate lacks. Linear.
7. Choose (`parents.py`, `periods.py`). Turns those counts and the dates into probabilities, and
   takes the surest links that close no cycle. One sort.

Where the parent is lost, the candidate with the fewest changes is often a sibling. But an ancestor
has no change that its descendant undoes, so undone changes cost more than lacking readings.

`collation.py` compares the same pairs again for the report and the apparatus, so that a job need
not keep any readings.
"""
