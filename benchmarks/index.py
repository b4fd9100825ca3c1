"""Building, opening and serving an index. Each benchmark yields (what was measured, the figure)."""

import http.client
import json
import random
import re
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from statistics import median, quantiles

from timing import REPEATS, RETOLD, YARDSTICK, once

QUERIES = 200
CLIENTS = 8
SECONDS = 15


def _texts(data):
    import retold

    return {document.id: document.text for document in retold.read(data / "books")}


def _queries(data, texts):
    """A thousand words each: five passages of 100 from the books, and text from elsewhere."""
    rng = random.Random(0)
    books = [text.split() for text in texts.values()]
    others = " ".join(p.read_text("utf-8") for p in sorted(data.glob("pan/src/*"))[:300]).split()

    def hundred(words):
        start = rng.randrange(len(words) - 100)
        return " ".join(words[start : start + 100])

    return [
        " ".join(f"{hundred(rng.choice(books))} {hundred(others)}" for _ in range(5))
        for _ in range(QUERIES)
    ]


@contextmanager
def _served(folder):
    command = [*RETOLD, "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            ports = (re.search(r":(\d+)/", line) for line in server.stderr)
            yield int(next(filter(None, ports))[1])
        finally:
            server.terminate()


def _post(port, path, body):
    """On a new connection. Returns the seconds taken and the answer."""
    started = time.perf_counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.load(response)
    assert response.status == 200, answer
    return time.perf_counter() - started, answer


def _latency(port, queries):
    seconds, answers = zip(*(_post(port, "/api/query", {"text": q}) for q in queries), strict=True)
    return (
        f"median {median(seconds) * 1e3:.1f} ms, 95% {quantiles(seconds, n=20)[-1] * 1e3:.1f} ms; "
        f"{median(len(answer['passages']) for answer in answers):.0f} passages"
    )


def _opening(folder):
    import retold

    started = time.perf_counter()
    retold.Index(folder)
    seconds = time.perf_counter() - started
    return f"{seconds * 1e3:.1f} ms; segments: {len(list(folder.glob('*.segment')))}"


def _crowd(port, queries, texts):
    """The writer adds a document of 1,000 words, waits for the answer, and adds the next."""
    over, words = threading.Event(), max(texts.values(), key=len).split()

    def client(number):
        count = 0
        while not over.is_set():
            _post(port, "/api/query", {"text": queries[(number * 25 + count) % len(queries)]})
            count += 1
        return count

    def writer():
        count = 0
        while not over.is_set():
            text = " ".join(words[count * 500 :][:1000])
            _post(port, "/api/documents", {"id": f"new {count}", "text": text})
            count += 1
        return count

    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        clients, adding = [pool.submit(client, n) for n in range(CLIENTS)], pool.submit(writer)
        time.sleep(SECONDS)
        over.set()
    rate = sum(each.result() for each in clients) / SECONDS
    return f"{rate:.0f} queries and {adding.result() / SECONDS:.0f} adds a second, no errors"


def index_building(data, scratch):
    books, folder, costs = data / "books", scratch / "index", []
    for _ in range(REPEATS):
        shutil.rmtree(folder, ignore_errors=True)
        costs.append((once([*RETOLD, "index", "add", folder, books]), once([*YARDSTICK, books])))
    ours, yardstick = map(median, zip(*costs, strict=True))
    stored, text = (sum(p.stat().st_size for p in path.iterdir()) for path in (folder, books))
    yield "index books", f"{ours.seconds / yardstick.seconds:.2f} yardsticks ({ours})"
    yield "its size", f"{stored / text:.2f} times the text"
    shutil.rmtree(folder)
    cost = once([*RETOLD, "index", "add", folder, books, "--preset", "ocr"])
    stored = sum(path.stat().st_size for path in folder.iterdir())
    yield "index books, ocr", f"{cost}; {stored / text:.2f} times the text"


def index_serving(data, scratch):
    import retold

    texts = _texts(data)
    queries, index = _queries(data, texts), retold.Index(scratch / "books")
    index.add(texts)
    yield "open, books", _opening(index.path)
    with _served(index.path) as port:
        yield "query over HTTP, books", _latency(port, queries)
        yield f"{CLIENTS} clients and a writer", _crowd(port, queries, texts)
        yield "query over HTTP, after those adds", _latency(port, queries)
    # Every passage then has ten sources, which is harder than ten times as many other books.
    index = retold.Index(scratch / "tenfold")
    index.add({f"{copy}/{name}": text for copy in range(10) for name, text in texts.items()})
    yield "open, ten copies of books", _opening(index.path)
    with _served(index.path) as port:
        yield "query over HTTP, ten copies of books", _latency(port, queries)


BENCHMARKS = [index_building, index_serving]
