"""The MinHash libraries, from a JSON Lines file to its pairs at 0.8 over word 5-shingles.

usage: peers.py NAME CORPUS.jsonl PAIRS.tsv

Each uses its bulk calls, its own tokeniser if it has one, and 128 hashes in 16 bands. Where a
library takes ready shingles, the quickest plain Python makes them: lower-case, split at spaces.
"""

import os
import sys
from itertools import combinations

import msgspec

THRESHOLD, HASHES, BANDS = 0.8, 128, 16


def read(path):
    with open(path, "rb", buffering=1 << 20) as lines:  # noqa: PTH123
        rows = list(map(msgspec.json.decode, lines))
    return [row["id"] for row in rows], [row["text"] for row in rows]


def shingles(words, space):
    runs = zip(words, words[1:], words[2:], words[3:], words[4:], strict=False)
    return list(map(space.join, runs)) or [space.join(words)]


def gaoya(path):
    from gaoya.minhash import MinHashStringIndex

    ids, texts = read(path)
    index = MinHashStringIndex(
        32, THRESHOLD, BANDS, HASHES // BANDS, None, "word", True, (5, 5), "smallvec"
    )
    index.par_bulk_insert_docs(list(range(len(texts))), texts)
    found = index.par_bulk_query(texts)
    return ((ids[a], ids[b]) for a, matches in enumerate(found) for b in matches if a < b)


def rensa(path):
    from rensa import RMinHash, RMinHashLSH

    ids, texts = read(path)
    sets = (shingles(text.lower().split(), " ") for text in texts)
    sketches = RMinHash.from_token_sets(sets, HASHES, 1)
    index = RMinHashLSH(THRESHOLD, HASHES, BANDS)
    index.insert_many(sketches)
    return (
        (ids[a], ids[b])
        for a, candidates in enumerate(index.query_all(sketches))
        for b in candidates
        if a < b and sketches[a].jaccard(sketches[b]) >= THRESHOLD
    )


def daft(path):
    """Its documented recipe takes the candidates as they are, so bands are as selective as 0.8."""
    os.environ["DO_NOT_TRACK"] = "1"  # or it reports its import to a server
    import daft
    from daft import col, functions

    text = functions.normalize(col("text"), remove_punct=True, lowercase=True, white_space=True)
    signature = functions.minhash(text, num_hashes=117, ngram_size=5, hash_function="xxhash")
    bands = functions.chunk(signature, 13).alias("band")
    buckets = (
        daft.read_json(path)
        .select("id", bands)
        .explode("band")
        .groupby(functions.hash(col("band")))
        .agg(functions.list_agg(col("id")))
        .where(functions.length(col("id")) > 1)
    )
    return {pair for ids in buckets.to_pydict()["id"] for pair in combinations(sorted(ids), 2)}


def datasketch(path):
    from datasketch import MinHash, MinHashLSH

    ids, texts = read(path)
    sets = (set(shingles(text.lower().encode().split(), b" ")) for text in texts)
    index = MinHashLSH(THRESHOLD, HASHES)
    for b, sketch in enumerate(MinHash.generator(sets, num_perm=HASHES)):
        yield from ((ids[a], ids[b]) for a in index.query(sketch))
        index.insert(b, sketch, check_duplication=False)


PEERS = {peer.__name__: peer for peer in (gaoya, daft, rensa, datasketch)}

if __name__ == "__main__":
    name, corpus, out = sys.argv[1:]
    with open(out, "w", encoding="utf-8") as file:  # noqa: PTH123
        file.write("a\tb\n")
        file.writelines(f"{a}\t{b}\n" for a, b in PEERS[name](corpus))
