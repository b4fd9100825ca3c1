"""Finds near-duplicate documents by an exact set-similarity join. `pipeline.py` runs the stages:

1. `shingling.py` turns each document into its set of shingle hashes. Texts are not kept. It takes
   linear time, and 8 bytes a shingle.
2. `counting.py` finds the shingles that occur twice, since only they can make a pair, and numbers
   them by frequency and first position. Linear, and in the processor's cache.
3. `copies.py` and `blocks.py` set aside exact copies and sets with too few repeated shingles, and
   pack the others into 64-bit masks. Linear.
4. `shards.py` cuts the sets so that any two shards fit in a task. Only shards with a key in common
   are joined. Linear.
5. `postings.py` lists each set under its rarest shingles (its prefix), or its MinHash bands. Sets
   without rare shingles get longer keys, from `partition_keys.py`. One sort.
6. `matching.py`, `sketches.py` and `join.py` probe those lists, and verify each candidate by
   counting bits. If the pairs are too many, keepers claim their matches instead.
7. `groups.py` turns the pairs into groups, each with one document that is kept. Linear.

Numbering shingles by first position makes verifying cheap, because copied text becomes runs of
consecutive bits. Candidates are quadratic among many variants of a text that all lie well under
the threshold, and among short rows at a low threshold.

`prefix_filter.py` is the one rule for prefixes, which `index similar` and mail use too. With
earlier records, one count of shingles serves two joins (`growing.py`): against those records, and
among the inputs that they leave free.
"""
