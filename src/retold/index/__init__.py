"""An index on disk: immutable segments, a catalogue that commits them, and queries over both.

The aligner chooses each shingle's length by rarity, which changes as an index grows. So a segment's
postings (`store/postings.py`) can find a shingle of any length. A query looks up its shingles
(`passages/candidates/lookup.py`), and the documents with hits become its reference set. From there
on it is the pipeline of `align --against`, on mapped arrays.

`writer.py` lists the steps of a commit. Merging and `upgrading.py` tokenise the stored texts again,
so that one function writes every segment. Small sections of a file are checked whole, and large
ones block by block as a query reads them (`store/checksums.py`).
"""
