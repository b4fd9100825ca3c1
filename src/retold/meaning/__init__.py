"""Matches text by meaning: a sentence model, a fast approximation of it, and sentence alignment.

The model is some thousand times slower than the rest of the aligner. So it is told which passages
the words have found, and only adds to them (`passages/evidence/meaning.py`):

1. `passages/candidates/sentence_list.py` gives each sentence a rough vector, from `table.py`. In a
   small job the model reads everything instead.
2. `passages/candidates/neighbours.py` finds each sentence's 24 nearest, and keeps as seeds the
   three whose neighbours agree best. It uses NumPy over the job's parts, because the indexes of
   FAISS and its like live in one process's memory.
3. `chains.py` lets the model read outwards from the seeds, and aligns what it has read. A chain's
   score depends only on its two texts, so `align`, `compare` and an index agree.
4. `passages/paired.py` merges chains with passages, and keeps the paired sentences.
"""
