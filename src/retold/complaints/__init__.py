"""Groups spam complaints into campaigns, in a store on disk or in Redis.

A campaign's *template* is the set of shingles of its first message. A new message joins the
campaign whose template is most like it, or starts one. It is compared with templates only, so a
large campaign costs no more than a small one. Adding a message takes these stages:

1. Prepare (`records.py`). Masks the recipient (`masking.py`), and notes the links and pictures that
   the message points to (`targets.py`). Linear.
2. Shingle (`wording.py`). Undoes disguised spellings and hashes the shingles. In a short text it
   mixes the links and pictures into them. One sort of the message's shingles.
3. Match (`matching.py`). Finds the best campaign exactly, without following the postings of common
   shingles. Two or three lookups of the shingles, and one comparison for each candidate.
4. Store (`changes.py`). Writes the message and its postings atomically. `keys.py` says what is
   indexed under which key.

`queries.py` finds phrases and lists all similar pairs, the latter with the join of `duplicates`.
`campaigns.py` summarises campaigns, and `upgrade.py` handles stores of format version 1.
`greetings.py` and `subjects.py` find the names that the headers do not give, for the report.
`ordinary_words.py` tells names from other words.

All of that is written once, against the protocols of `backend.py`: blobs by number, and postings by
key. They have two implementations:

- A folder (`embedded.py`, `runs.py`). It does not use the `index` package, because a commit there
  writes and checksums a whole segment, which takes longer than adding one message may.
- Redis (`in_redis.py`, `redis_scripts.py`). Workers take no locks. A script refuses an add if a
  campaign has been started or removed since the worker looked, and the worker then looks again.
"""
