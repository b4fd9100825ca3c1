"""Quality and speed of grouping complaints, in a folder and in Redis."""

import csv
import random
import shutil
import sys
import time
from pathlib import Path
from statistics import median, quantiles

from local_redis import running_redis
from timing import RETOLD, apart, once

MAIL = [*RETOLD, "mail"]
HEADER = "From: sender@example.net\nTo: user{0}@example.com\nSubject: Offer {0}\n\n"


def _known_pairs_found(data, found):
    def rows_of(path):
        with path.open(newline="") as file:
            return list(csv.reader(file, delimiter="\t"))[1:]

    def pair(row):
        return frozenset("/".join(name.split("/")[-2:]) for name in row[:2])

    true = {pair(row) for row in rows_of(data / "spam.pairs-dice-0.6.tsv") if float(row[2]) >= 0.7}
    got = set(map(pair, rows_of(found)))
    mixed = sum(sum("ham" in name for name in both) == 1 for both in got)
    return f"{len(true & got) / len(true):.2%} of {len(true):,}; {mixed} pairs of spam and ham"


def mail_embedded(data, scratch):
    data, costs = data / "mail", []
    once([*MAIL, "add", scratch / "warm", data / "arf"])
    for run in range(3):
        costs.append(once([*MAIL, "add", scratch / f"{run}", data / "spam", data / "spam_2"]))
    yield "1,896 spam messages, added and grouped", sorted(costs)[1]
    yield "their report", once([*MAIL, "campaigns", scratch / "0", "-o", scratch / "report.html"])
    once([*MAIL, "add", scratch / "0", data / "easy_ham_sample"])
    once([*MAIL, "similar", scratch / "0", "-o", scratch / "pairs.tsv"])
    yield "known pairs at 0.7", _known_pairs_found(data, scratch / "pairs.tsv")


def mail_redis(data, scratch):
    import redis

    (folder := scratch / "mail").mkdir()
    for number, path in enumerate(sorted(data.glob("mail/spam*/*.eml"))[:1000]):
        shutil.copy(path, folder / f"{number:04}.eml")
    with running_redis() as (port, _):
        client, url = redis.Redis("127.0.0.1", port), f"redis://127.0.0.1:{port}"
        ways = {
            "retold, add and similar": [[*MAIL, "add", url, folder], [*MAIL, "similar", url]],
            "plain sets": [
                [sys.executable, Path(__file__).with_name("plain_sets.py"), url, folder]
            ],
        }
        for name, commands in ways.items():
            times = []
            for _ in range(3):
                client.flushall()
                times.append(sum(once(command).seconds for command in commands))
            megabytes = client.info("memory")["used_memory"] / 1e6
            yield f"1,000 in Redis, {name}", f"{median(times):.1f} s, {megabytes:.1f} MB in Redis"


def _complaints(data):
    """150 words of the books each, under one of ten footers. Two in three repeat a mailing."""
    books = (path.read_text("utf-8", "replace") for path in sorted(data.glob("books/*")))
    words, rng, mailings = " ".join(books).split(), random.Random(0), []
    for number in range(10**9):
        if not mailings or rng.random() < 1 / 3:
            mailings.append(mailing := 150 * len(mailings))
        else:
            mailing = mailings[int(len(mailings) * rng.random() ** 4)]
        message = words[mailing : mailing + 150] + words[-40 * (mailing // 150 % 10 + 1) :][:40]
        message[rng.randrange(150)] = rng.choice(words)
        yield HEADER.format(number) + " ".join(message)


def _arrivals(data, place):
    import retold.mail

    store, complaints, times = retold.mail.open_store(place), _complaints(data), []
    started = time.perf_counter()
    store.add(next(complaints) for _ in range(100_000))
    filling = time.perf_counter() - started
    for _ in range(500):
        complaint, started = next(complaints), time.perf_counter()
        store.add(complaint)
        times.append(1000 * (time.perf_counter() - started))
    figures = f"median {median(times):.1f} ms, 99% {quantiles(times, n=100)[-1]:.1f} ms"
    return f"{figures}; filled in {filling:.0f} s"


def _one_campaign(data, place):
    import retold.mail

    store, times = retold.mail.open_store(place), []
    words, rng = next(_complaints(data)).partition("\n\n")[2].split(), random.Random(0)
    for first in range(0, 20_000, 5000):
        texts = (
            " ".join(rng.choice(words) if rng.random() < 0.01 else w for w in words)
            for _ in range(5000)
        )
        complaints = [HEADER.format(first + n) + text for n, text in enumerate(texts)]
        started = time.perf_counter()
        store.add(complaints)
        times.append(f"{time.perf_counter() - started:.1f}")
    return f"{', '.join(times)} s for each 5,000; the largest has {store.campaigns()[0].size:,}"


def mail_large(data, scratch):
    with running_redis() as (port, _):
        for name, place in (("folder", f"{scratch}/"), ("Redis", f"redis://127.0.0.1:{port}/")):
            yield f"20,000 near-copies, {name}", apart(_one_campaign, data, f"{place}1")
            yield f"one arrival after 100,000, {name}", apart(_arrivals, data, f"{place}2")


BENCHMARKS = [mail_embedded, mail_redis, mail_large]
