"""Quality and speed of `retold check`."""

import csv
import random
from pathlib import Path

from passages import rows_in
from timing import RETOLD, YARDSTICK, once, side_by_side


def essays(data, scratch):
    folder, output = data / "essays", scratch / "out.jsonl"
    once([*RETOLD, "check", folder / "answers", "--against", folder / "sources", "-o", output])
    with (folder / "labels.tsv").open(encoding="utf-8") as lines:
        kinds = {row["id"]: row["kind"] for row in csv.DictReader(lines, delimiter="\t")}
    honest, copied = [], []
    for row in rows_in(output):
        (honest if kinds[Path(row["id"]).name] == "non" else copied).append(row["reused"])
    wins = sum((x > y) + (x == y) / 2 for x in copied for y in honest)
    auc = wins / (len(copied) * len(honest))
    yield (
        "essays",
        f"AUC {auc:.3f}; honest: mean {sum(honest) / len(honest):.3f}, most {max(honest):.2f}",
    )


def large_class(data, scratch):
    """Each essay is 1,500 words from `pan`, with three passages from `books`."""
    chosen, folder = random.Random(0), scratch / "class"
    books, others = (
        [path.read_text("utf-8", "replace").split() for path in sorted(folder.iterdir())]
        for folder in (data / "books", data / "pan" / "src")
    )
    folder.mkdir()
    for number in range(300):
        words = []
        for book in chosen.sample(books, 3):
            start = chosen.randrange(len(book) - 80)
            words += [*chosen.choice(others)[:500], *book[start : start + 80]]
        (folder / f"{number}.txt").write_text(" ".join(words), "utf-8")
    job = [*RETOLD, "check", folder, "--against", data / "books", "-o", scratch / "out.csv"]
    ours, yardstick = side_by_side(job, [*YARDSTICK, folder, data / "books"])
    yield "300 essays against books", f"{ours.seconds / yardstick.seconds:.2f} yardsticks ({ours})"


BENCHMARKS = [essays, large_class]
