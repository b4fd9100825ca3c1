"""Speed of the functions on two texts, warm and from strings to finished results.

Each runs in a fresh process, whose peak memory is reported. The two editions are the Geneva and
King James Bibles.
"""

import difflib
import re
import timeit
from pathlib import Path
from statistics import median

from timing import apart

SENTENCES = "This is some text that you want to search through", "some text you want to find"


def editions(data, words):
    """Past a Bible's 800,000 words, both go on with the same books."""
    texts = []
    for path in sorted(data.glob("editions/geneva-kjv/*.xml")):
        sources = [path, *sorted(data.glob("books/*"))[: 8 * (words > 500_000)]]
        text = " ".join(re.sub("<[^>]*>", " ", s.read_text("utf-8", "replace")) for s in sources)
        texts.append(" ".join(text.split(maxsplit=words)[:words]))
    return texts


def _timed(name, texts, options):
    import retold

    def matcher(a, b):
        return difflib.SequenceMatcher(None, a.split(), b.split(), **options).get_matching_blocks()

    def call(a, b):
        return matcher(a, b) if name == "difflib" else list(getattr(retold, name)(a, b, **options))

    texts = editions(*texts) if isinstance(texts[1], int) else texts
    call(*SENTENCES)
    repeats = 1 if name == "difflib" else 21 if len(texts[0]) < 1_000_000 else 3
    calls = 1000 if len(texts[0]) < 1000 else 1
    seconds = median(timeit.repeat(lambda: call(*texts), number=calls, repeat=repeats)) / calls
    # Unlike getrusage, this does not count the parent's memory.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    megabytes = int(peak[1]) * 1024 / 1e6
    return f"{1000 * seconds:,.{2 if calls > 1 else 0}f} ms, {megabytes:.0f} MB"


def timed(name, texts, **options):
    return apart(_timed, name, texts, options)


def two_texts(data, scratch):
    for name in ("tile", "shingle_cloud", "regions"):
        timed(name, SENTENCES)  # compiles
        yield f"{name}, two sentences", timed(name, SENTENCES)
        for words in (100_000, 1_000_000):
            yield f"{name}, {words:,} words", timed(name, (data, words))
            yield f"{name}, one word {words:,} times", timed(name, ["word " * words] * 2)
    for preprocess in ("none", "simple"):
        yield (
            f"shingle_cloud, 100,000 words, {preprocess}",
            timed("shingle_cloud", (data, 100_000), preprocess=preprocess),
        )
    yield "difflib, 100,000 words", timed("difflib", (data, 100_000))


BENCHMARKS = [two_texts]
