"""Finds reused passages by seed and extend, and gathers them into families. See `pipeline.py`.

These terms are used throughout:

- A *symbol* is a word, or a letter if the unit is `char`.
- Its *surprise* is −ln of its frequency, and its *weight* is that as one byte.
- A *place* counts symbols from the start of a document, and a *position* from that of a segment or
  scope.
- A *stretch* is a range of a document that is searched: all of it, or a part between templates.
- A *scope* is a set of stretches, with the rules for which of them are compared.
- A *seed* is a pair of positions that start the same shingle.
- A *run* is a sequence of seeds that follow each other on both sides.
- A *fragment* is a scored pair of ranges that was grown from a seed.
- A *passage* is one or more fragments, joined, and strong enough to be reported.
- A *family* is one passage in all its reprints.

Each match has a side a and a side b. During the search, side a is the query, or else the stretch of
higher rank. In the results it is the input, or else the earlier document.
"""
