"""Speed and exactness of `retold dedup`. Each benchmark yields (what was measured, the figure)."""

import json
import random
import re
import string
import sys
from functools import partial

import peers
import scores
from timing import RETOLD, YARDSTICK, once, side_by_side

# The truth files' own idea of a word: no Unicode folding, and unspaced scripts are not split.
TRUTH_WORDS = 'word_pattern = "[^\\\\W_]{}"\nnormalize = "none"\nnormalize_case = true\n'


def dedup(corpus, scratch, *options):
    return [*RETOLD, "dedup", corpus, "--pairs", scratch / "retold.tsv", *options]


def known_answers(data, scratch):
    for truth in sorted([*data.glob("records/*.truth-*.tsv"), *data.glob("*.truth-*.tsv")]):
        name, threshold = truth.stem.split(".truth-")
        command = dedup(truth.with_name(f"{name}.jsonl"), scratch, "--threshold", threshold)
        (scratch / "words.toml").write_text(TRUTH_WORDS.format("" if "zh" in name else "+"))
        for tokens, options in [
            ("with signs", []),
            ("--no-symbols", ["--no-symbols"]),
            ("truth's words", ["--no-symbols", "--config", scratch / "words.toml"]),
        ]:
            once([*command, *options])
            yield f"{name} at {threshold}, {tokens}", scores.pairs(truth, scratch / "retold.tsv")


def beside_peers(label, corpus, scratch):
    """The peers compare words alone, so that is the answer against which all are scored."""
    ours = [*RETOLD, "dedup", corpus, "--pairs"]
    commands = {
        "retold": [*ours, scratch / "retold.tsv"],
        "no-symbols": [*ours, scratch / "no-symbols.tsv", "--no-symbols"],
        "minhash": [*ours, scratch / "minhash.tsv", "--no-symbols", "--method=minhash"],
        **{
            name: [sys.executable, peers.__file__, name, corpus, scratch / f"{name}.tsv"]
            for name in peers.PEERS
        },
    }
    for name in ("retold", "minhash"):
        once(commands[name])  # compiles the kernels
    *costs, yardstick = side_by_side(*commands.values(), [*YARDSTICK, corpus])
    for name, cost in zip(commands, costs, strict=True):
        agreement = scores.pairs(scratch / "no-symbols.tsv", scratch / f"{name}.tsv")
        yield (
            f"{label}: {name}",
            f"{cost}, {cost.seconds / yardstick.seconds:.2f} yardsticks; {agreement}",
        )


def debdocs(data, scratch):
    yield from beside_peers("debdocs", data / "debdocs.jsonl", scratch)


def ordinary_text(data, scratch):
    """News stories, and the texts of `pan` up to 35 MB in all."""
    corpus = scratch / "ordinary.jsonl"
    with corpus.open("wb") as file:
        file.write((data / "records/reuters.jsonl").read_bytes())
        for path in sorted(data.glob("pan/src/*.txt")):
            if file.tell() < 35_000_000:
                row = {"id": path.name, "text": path.read_text("utf-8-sig")}
                file.write(json.dumps(row).encode() + b"\n")
    yield from beside_peers(f"{corpus.stat().st_size / 1e6:.0f} MB of prose", corpus, scratch)


def ten_times(data, scratch):
    """Each further copy is in a cipher of its own, so it brings no duplicates of the others."""
    original, larger = data / "records/reuters.jsonl", scratch / "larger.jsonl"
    with larger.open("w") as file:
        for copy in range(10):
            plain = string.ascii_lowercase + string.digits
            cipher = str.maketrans(plain, "".join(random.Random(copy).sample(plain, len(plain))))
            with original.open() as lines:
                for row in map(json.loads, lines):
                    text = row["text"].lower().translate(cipher)
                    print(json.dumps({"id": f"{copy}/{row['id']}", "text": text}), file=file)
    small, large = side_by_side(dedup(original, scratch), dedup(larger, scratch))
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    ratios = f"{time:.1f}× the time, {memory:.1f}× the memory"
    yield "ten times reuters", f"{ratios} ({large}; once: {small})"


def large_groups(data, scratch):
    words = re.findall(r"\w+", (data / "records/reuters.jsonl").read_text()[:2000])[:100]
    for label, ending in [("identical", "end"), ("near-identical", "{}")]:
        with (scratch / "copies.jsonl").open("w") as file:
            for number in range(200_000):
                print(json.dumps({"text": " ".join([*words, ending.format(number)])}), file=file)
        command = [*RETOLD, "dedup", scratch / "copies.jsonl"]
        once(command)
        yield f"200,000 {label} texts", side_by_side(command)[0]


def growth(label, texts, least, scratch, *options):
    """`texts` makes one text from a random generator, so no text merely repeats another."""
    commands = []
    for times in (1, 10, 40):
        rng, corpus = random.Random(times), scratch / f"{times}.jsonl"
        with corpus.open("w") as file:
            for _ in range(times * least):
                print(json.dumps({"text": texts(rng)}), file=file)
        commands.append([*RETOLD, "dedup", corpus, *options])
    once(commands[1])
    small, *larger = side_by_side(*commands)
    for times, cost in zip((10, 40), larger, strict=True):
        ratio = f"{cost.seconds / small.seconds:.1f}× the time of {least:,} ({small})"
        yield f"{times * least:,} {label}", f"{cost}, {ratio}"


def words_of_books(data):
    books = sorted(data.glob("books/*"))[:12]
    return re.findall("[a-z]+", " ".join(b.read_text(errors="ignore") for b in books).lower())


def short_rows(data, scratch):
    words = words_of_books(data)

    def row(rng):
        return " ".join(rng.choices(words, k=rng.randint(5, 12)))

    yield from growth("short rows", row, 20_000, scratch, "--unit=char", "--ngram=3")


def near_variants(data, scratch):
    """Of one text, each with a few words replaced."""
    words = words_of_books(data)

    def variant(length, edits, rng):
        text = words[5000 : 5000 + length]
        for _ in range(edits):
            text[rng.randrange(length)] = rng.choice(words)
        return " ".join(text)

    for label, length, edits in [("over", 200, 2), ("just under", 100, 2), ("under", 300, 5)]:
        texts = partial(variant, length, edits)
        yield from growth(f"variants {label} the threshold", texts, 5_000, scratch)


BENCHMARKS = [
    known_answers,
    debdocs,
    ordinary_text,
    ten_times,
    large_groups,
    short_rows,
    near_variants,
]
