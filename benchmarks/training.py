"""`trim`, `decontaminate` and `dedup --after`. Each yields (what was measured, the figure)."""

import csv
import json
import random
import re
from collections import Counter

from timing import RETOLD, YARDSTICK, once, side_by_side

words = re.compile(r"[^\W_]+").findall


def records(path):
    with path.open("rb") as lines:
        yield from map(json.loads, lines)


def write_texts(path, texts):
    with path.open("w") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path


def beside_yardstick(corpus, commands):
    for command in commands.values():
        once(command)  # compiles the kernels
    *costs, yardstick = side_by_side(*commands.values(), [*YARDSTICK, corpus])
    for name, cost in zip(commands, costs, strict=True):
        yield name, f"{cost}, {cost.seconds / yardstick.seconds:.2f} yardsticks"


def decontaminate(data, corpus, scratch):
    against = ["--against", data / "leaks/benchmark.jsonl", "--against-field", "question"]
    return [*RETOLD, "decontaminate", corpus, *against, "-o", scratch / "leaks.jsonl"]


def training_speed(data, scratch):
    corpus = data / "debdocs.jsonl"
    trim = [*RETOLD, "trim", corpus, "-o", scratch / "cuts.jsonl"]
    commands = {
        "debdocs: trim": trim,
        "debdocs: trim --keep": [*trim, "--keep", scratch / "kept.jsonl"],
        "debdocs: trim --memory 500M": [*trim, "--memory", "500M"],
        "debdocs: decontaminate": decontaminate(data, corpus, scratch),
    }
    yield from beside_yardstick(corpus, commands)


def footers(data, scratch, count=1_000_000):
    """A million records that end in one footer, beside as many that repeat nothing."""
    chance = random.Random(0)
    vocabulary = words((data / "bible/quotations.txt").read_text("utf-8"))

    def sentence(length):
        return " ".join(chance.choices(vocabulary, k=length)).capitalize() + "."

    footer, commands = sentence(60), {}
    for name, ending in ("one footer", lambda: footer), ("no repeats", lambda: sentence(60)):
        texts = (f"{sentence(10)} {ending()}" for _ in range(count))
        corpus = write_texts(scratch / f"{name}.jsonl", texts)
        commands[name] = [*RETOLD, "trim", corpus, "-o", scratch / "cuts.jsonl"]
    for name, cost in zip(commands, side_by_side(*commands.values()), strict=True):
        yield f"trim, {count:,} records, {name}", str(cost)


def streaming(data, scratch):
    """The memory of `decontaminate`, as its corpus grows."""
    for copies in (1, 4):
        texts = (row["text"] for _ in range(copies) for row in records(data / "debdocs.jsonl"))
        corpus = write_texts(scratch / "corpus.jsonl", texts)
        yield f"decontaminate, {copies} × debdocs", str(once(decontaminate(data, corpus, scratch)))


def leaks(data, scratch):
    corpus = data / "leaks/corpus.jsonl"
    with (data / "leaks/truth.tsv").open() as file:
        truth = {(r["id"], r["item"]): r["kind"] for r in csv.DictReader(file, delimiter="\t")}
    clean = {row["id"] for row in records(corpus)} - {record for record, _ in truth}

    def scored(found):
        hits, totals = Counter(map(truth.get, found)), Counter(truth.values())
        recalls = ", ".join(f"{kind} {hits[kind] / totals[kind]:.3f}" for kind in sorted(totals))
        flagged = len(clean & {record for record, _ in found})
        return f"{recalls}; {flagged} of {len(clean):,} clean records flagged"

    yield "leaks: any shared 13-gram", scored(by_13_grams(corpus, data / "leaks/benchmark.jsonl"))
    shares = [["--min-share", share] for share in ("0.4", "0.5", "0.8")]
    for options in [[], *shares, ["--preset", "meaning"]]:
        cost = once([*decontaminate(data, corpus, scratch), *options])
        found = {(row["id"], row["item"]) for row in records(scratch / "leaks.jsonl")}
        yield f"leaks: {' '.join(options) or 'default'}", f"{scored(found)}; {cost}"


def by_13_grams(corpus, benchmark):
    def grams(text):
        tokens = words(text.lower())
        return {tuple(tokens[start : start + 13]) for start in range(len(tokens) - 12)}

    items = {}
    for item in records(benchmark):
        for gram in grams(item["question"]):
            items.setdefault(gram, []).append(item["id"])
    return {
        (row["id"], item)
        for row in records(corpus)
        for gram in grams(row["text"])
        for item in items.get(gram, ())
    }


def daily_batch(data, scratch):
    """500 news stories after the others, and after those with `debdocs`."""
    texts = [row["text"] for row in records(data / "records/reuters.jsonl")]
    batch, index = write_texts(scratch / "batch.jsonl", texts[-500:]), scratch / "index"
    dedup, earlier = [*RETOLD, "dedup", batch, "-o", scratch / "groups.jsonl"], []
    for path in write_texts(scratch / "reuters.jsonl", texts[:-500]), data / "debdocs.jsonl":
        once([*RETOLD, "index", "add", index, path])
        earlier += ["--after", path]
        once(by_index := [*dedup, "--after", index])
        costs = side_by_side(dedup, by_index, [*dedup, *earlier])
        yield f"a batch, with {path.stem}", "alone {}; index {}; files {}".format(*costs)


BENCHMARKS = [training_speed, footers, streaming, leaks, daily_batch]
