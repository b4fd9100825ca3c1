"""Checks the work of a class: which files each student handed in, and what text they reused.

`api/check.py` runs these stages. Apart from the aligner, each is about linear in the class's text.

1. Group (`owners.py`). Tells from the paths which files belong to one student.
2. Combine (`hand_ins.py`). Joins each student's files into one text. It marks the quotations
   (`quotations.py`), the reference lists (`reference_lists.py`), and the sentences that repeat an
   earlier file.
3. Align (the package `passages`). Compares the submissions with each other, and with any sources.
4. Classify (`accounts.py`). Counts each word as the student's own, ignored, a reference, quoted, or
   reused from a source or a classmate. `common.py` finds the text that most of the class shares,
   such as the question, so that it is no evidence for the words after it.
"""
