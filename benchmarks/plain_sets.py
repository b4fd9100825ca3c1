"""The yardstick for Redis: a set for each message and each 6-gram, and one SINTER for each pair.

usage: plain_sets.py URL FOLDER
"""

import email
import re
import sys
from pathlib import Path

import redis


def grams_of(path, numbers):
    parts = email.message_from_bytes(path.read_bytes()).walk()
    bodies = (
        part.get_payload(decode=True) for part in parts if part.get_content_maintype() == "text"
    )
    text = re.sub("<[^<>]*>", " ", b" ".join(bodies).decode("latin-1")).lower()
    words = [
        numbers.setdefault(w, str(len(numbers))) for w in re.findall(r"\w+", text) if len(w) <= 20
    ]
    return {" ".join(words[n : n + 6]) for n in range(len(words) - 5)}


def main(url, folder):
    store, numbers, sizes = redis.Redis.from_url(url), {}, {}
    for number, path in enumerate(sorted(Path(folder).iterdir())):
        if grams := grams_of(path, numbers):
            pipeline = store.pipeline(transaction=False).sadd(f"m:{number}", *grams)
            for gram in grams:
                pipeline.sadd(f"g:{gram}", number)
            pipeline.execute()
            sizes[number] = len(grams)
    for number, size in sizes.items():
        others = store.sunion([b"g:" + gram for gram in store.smembers(f"m:{number}")])
        others = [other for other in map(int, others) if other > number]
        pipeline = store.pipeline(transaction=False)
        for other in others:
            pipeline.sinter(f"m:{number}", f"m:{other}")
        for other, shared in zip(others, pipeline.execute(), strict=True):
            if (dice := 2 * len(shared) / (size + sizes[other])) >= 0.6:
                print(number, other, dice)


if __name__ == "__main__":
    main(*sys.argv[1:])
