"""Quality and speed of linking editions, and the review app's response times."""

import csv
import json
import random
import re
import shutil
import signal
import subprocess
import time
from statistics import median
from urllib.request import Request, urlopen

import distant
from timing import RETOLD, YARDSTICK, apart, once, side_by_side

LINK = [*RETOLD, "editions", "link"]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [row for row in csv.reader(file, delimiter="\t") if row[0] and row[1]][1:]


def scored(folder, found):
    def pairs_in(path):
        return {(row[0], row[1]) for row in rows_of(path)} if path.exists() else set()

    true = pairs_in(folder / "links.tsv")
    got = pairs_in(found) - pairs_in(folder / "links-unsure.tsv")
    figures = (
        f"precision {len(true & got) / len(got):.4f}, recall {len(true & got) / len(true):.4f}"
    )
    if len(got - true) > 20:
        queue = sorted(rows_of(found), key=lambda row: float(row[5]))
        early = sum((row[0], row[1]) not in true for row in queue[: len(queue) // 20])
        figures += f"; {early / len(got - true):.0%} of the wrong in the queue's first 5%"
    return figures


def units_of(path):
    from retold.editions.edition import read_edition
    from retold.readers.document import ReadSettings
    from retold.readers.intake import Intake

    return {u.id: u.text for u in read_edition(path, "a", ["p"], ReadSettings(), Intake()).units}


def write_units(path, units):
    lines = (json.dumps({"id": name, "text": text}) + "\n" for name, text in units.items())
    path.write_text("".join(lines))


def editions_close(data, scratch):
    for name in ("kjv-small", "frankenstein", "geneva-kjv"):
        folder, found = data / "editions" / name, scratch / "links.tsv"
        command = [*LINK, folder / "a.xml", folder / "b.xml", "-o", found]
        once(command)
        cost, yardstick = side_by_side(command, [*YARDSTICK, data / "books"])
        yield name, f"{cost}, {cost.seconds / yardstick.seconds:.2f} yardsticks"
        yield f"{name}, quality", apart(scored, folder, found)


def _write_distant(folder, scratch):
    modern = distant.translated(
        units_of(folder / "b.xml"), folder / "links-detail.tsv", distant.modern_verses()
    )
    reworded = distant.reworded(modern, 0.3)
    cases = {
        "modern": modern,
        "modern, 15% misread": distant.misread(modern, 0.15),
        "modern, 30% reworded": reworded,
        "modern, reworded, misread": distant.misread(reworded, 0.15),
        "modern, shuffled": dict(random.Random(0).sample(list(modern.items()), len(modern))),
    }
    for name, units in cases.items():
        write_units(scratch / f"{name}.jsonl", units)
    return list(cases)


def editions_distant(data, scratch):
    if not shutil.which("diatheke"):
        yield "distant editions", "skipped: needs Debian's diatheke and sword-text-web"
        return
    folder, found = data / "editions" / "geneva-kjv", scratch / "links.tsv"
    for name in apart(_write_distant, folder, scratch):
        cost = once([*LINK, folder / "a.xml", scratch / f"{name}.jsonl", "-o", found])
        yield f"Geneva, {name}", f"{cost}; {apart(scored, folder, found)}"


def _write_large(data, scratch):
    """Paragraphs of real books. In b, a tenth of the words differ and a twentieth of units move."""
    books = (path.read_text("utf-8", "replace") for path in sorted(data.glob("books/*")))
    words, rng = re.findall(r"\S+", " ".join(books)), random.Random(0)
    a = {f"a{n}": " ".join(words[200 * n : 200 * n + 200]) for n in range(20_000)}
    b = distant.reworded({f"b{name[1:]}": text for name, text in a.items()}, 0.1)
    order = sorted(
        b, key=lambda name: rng.randrange(20_000) if rng.random() < 0.05 else int(name[1:])
    )
    write_units(scratch / "a.jsonl", a)
    write_units(scratch / "b.jsonl", {name: b[name] for name in order})
    (scratch / "links.tsv").write_text("a\tb\n" + "".join(f"a{n}\tb{n}\n" for n in range(20_000)))


def editions_large(data, scratch):
    apart(_write_large, data, scratch)
    project, found = scratch / "project", scratch / "found.tsv"
    cost = once(
        [*LINK, scratch / "a.jsonl", scratch / "b.jsonl", "--project", project, "-o", found]
    )
    yield "20,000 units of 200 words, to a project", f"{cost}; {apart(scored, scratch, found)}"
    started = time.perf_counter()
    command = [*RETOLD, "editions", "review", project, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, (re.search(r"http\S+", s) for s in server.stderr)))[0]
            yield "review, start", f"{time.perf_counter() - started:.1f} s"
            yield from _response_times(address)
        finally:
            server.send_signal(signal.SIGINT)


def _response_times(address):
    def ask(path, body=None):
        request = Request(f"{address}page/{path}", body and json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        with urlopen(request) as response:
            return json.load(response)

    seen = [ask("generation"), 0]

    def decide(n):
        subject = {"a": f"a{n}", "b": f"b{n}", "field": "verdict"}
        ask("decide", {**subject, "value": "rejected", "who": "x", "seen": seen})
        ask("state?who=x")
        ask("queue?page=0")

    works = {
        "a unit with its proposals": lambda n: ask(f"unit?side={n % 2}&unit={'ab'[n % 2]}{n}"),
        "parallel text": lambda n: ask(f"parallel?side=0&unit=a{n}"),
        "queue": lambda n: ask(f"queue?page={n % 600}"),
        'search for "the"': lambda n: ask(f"search?text=the&among=all&page={n % 600}"),
        "a decision and the next page": decide,
    }
    for name, work in works.items():
        seconds = []
        for n in random.Random(0).sample(range(20_000), 50):
            started = time.perf_counter()
            work(n)
            seconds.append(time.perf_counter() - started)
        yield (
            f"review, {name}",
            f"{1000 * median(seconds):.0f} ms, at most {1000 * max(seconds):.0f}",
        )


BENCHMARKS = [editions_close, editions_distant, editions_large]
