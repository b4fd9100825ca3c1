"""Four established ways to match texts, each as its makers defined it.

The first three compare two texts, often called the *haystack* and the *needle*:

- ShingleCloud (`clouds.py`) marks which of the haystack's shingles the needle has, and finds the
  stretches that are rich in them. Linear.
- Greedy String Tiling (`tiles.py`, `tiling.py`, `suffixes.py`) covers both texts with the longest
  stretches that they share. O(n log n).
- Approximate intersection (`regions.py`) follows one text's word pairs through the other. It is
  quadratic on repetitive text, so its work is capped.

They share one input stage. `two_texts.py` interprets the arguments, and `sequences.py` turns the
texts into numbers, with the help of `preprocessors.py` and `markup.py`. `methods.py` offers all
three to `compare`, and `printing.py` prints results as the ShingleCloud library's commands do.

The fourth is PAIR, which runs inside the aligner. `pair.py` builds the preset from its growth rule
(`pair_growth.py`) and its test for duplicate documents (`pair_overmatch.py`).
"""
