"""Jobs larger than their memory, and jobs on Dask workers. It needs 20 GB of free disk."""

import filecmp
import threading
from contextlib import contextmanager, suppress

import large_corpora
from local_dask import running_dask
from pyarrow import parquet
from timing import REPEATS, RETOLD, apart, once, side_by_side


@contextmanager
def disk_watched(folder):
    """Gives a list that ends up with the folder's sizes, 20 times a second."""
    sizes, is_over = [0], threading.Event()

    def watch():
        while not is_over.wait(0.05):
            with suppress(OSError):
                sizes.append(sum(path.stat().st_size for path in folder.glob("*/*")))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield sizes
    finally:
        is_over.set()
        watcher.join()


def agreement(*files):
    same = all(filecmp.cmp(files[0], file, shallow=False) for file in files[1:])
    return "the same bytes" if same else "DIFFERENT OUTPUT"


def debdocs_in_500m(data, scratch):
    outputs, command = [scratch / "a.tsv", scratch / "b.tsv"], [*RETOLD, "dedup"]
    command += [data / "debdocs.jsonl", "--work-dir", scratch, "--pairs"]
    commands = [*command, outputs[0]], [*command, outputs[1], "--memory", "500M"]
    once(commands[1])
    whole, spilled = side_by_side(*commands)
    ratio = f"{spilled.seconds / whole.seconds:.1f}× the time in memory ({whole})"
    yield "debdocs in 500M", f"{spilled}, {ratio}; {agreement(*outputs)}"


def five_gigabytes(data, scratch):
    corpus, pairs = scratch / "corpus.jsonl", scratch / "pairs.tsv"
    for kind in (large_corpora.excerpts, large_corpora.mosaics):
        planted = apart(large_corpora.with_planted_duplicates, data / "books", kind, 5e9, corpus)
        # The planted pairs reach the threshold by their words alone.
        command = [*RETOLD, "dedup", corpus, "--pairs", pairs, "--memory", "2G", "--no-symbols"]
        with disk_watched(scratch) as sizes:
            cost = once([*command, "--work-dir", scratch])
        with pairs.open() as rows:
            missed = set(planted).difference(tuple(row.split("\t")[:2]) for row in rows)
        size = corpus.stat().st_size
        yield (
            f"5 GB of {kind.__name__} in 2G",
            f"{cost}, {size / 1e6 / cost.seconds:.0f} MB/s, scratch {max(sizes) / size:.2f}×; "
            f"missed {len(missed)} of {len(planted):,} planted pairs",
        )


def many_times_books(data, scratch):
    def aligned(copies):
        folder = scratch / str(copies)
        apart(large_corpora.times_books, data / "books", copies, folder)
        command = [*RETOLD, "align", folder, "-o", scratch / f"{copies}.jsonl", "--memory", "2G"]
        return [*command, "--work-dir", scratch / "work"], sum(map(_size, folder.iterdir()))

    once([*(plain := aligned(1)[0]), "--memory", "300M"])
    for copies in (10, 40):
        command, size = aligned(copies)
        with disk_watched(scratch / "work") as sizes:
            small, large = side_by_side(plain, command, repeats=REPEATS if copies == 10 else 1)
        yield (
            f"{copies} times books in 2G",
            f"{large}, {large.seconds / small.seconds:.1f}× the time of once ({small}), "
            f"{size / 1e6 / large.seconds:.0f} MB/s, scratch {max(sizes) / size:.1f}×, "
            f"{_rows(scratch / f'{copies}.jsonl') / _rows(scratch / '1.jsonl'):.1f}× the passages",
        )


def millions_of_passages(data, scratch):
    """Tables, which share nothing; and mosaics of sentences, which share a great deal."""
    corpus, output = scratch / "corpus.jsonl", scratch / "out.parquet"
    command = [*RETOLD, "align", corpus, "-o", output, "--memory", "400M", "--work-dir", scratch]
    for kind, size in ((large_corpora.tables, 2e7), (large_corpora.mosaics, 1e8)):
        apart(large_corpora.as_records, data / "books", kind, size, corpus)
        cost, rows = once(command), parquet.read_metadata(output).num_rows
        yield f"{size / 1e6:.0f} MB of {kind.__name__} in 400M", f"{cost}; {rows:,} passages"


def two_workers(data, scratch):
    corpus, books = scratch / "corpus.jsonl", scratch / "books"
    kind = large_corpora.excerpts
    apart(large_corpora.with_planted_duplicates, data / "books", kind, 2e9, corpus)
    apart(large_corpora.times_books, data / "books", 10, books)
    with running_dask(1) as one, running_dask(2) as two:
        for label, job in [("2 GB", ["dedup", corpus]), ("10 times books", ["align", books])]:
            outputs = [scratch / f"{name}.csv" for name in ("alone", "one", "two")]
            command = [*RETOLD, *job, "--work-dir", scratch, "--memory", "2G", "-o"]
            once([*command, outputs[0]])
            slow, fast = side_by_side(
                [*command, outputs[1], "--cluster", one.address],
                [*command, outputs[2], "--cluster", two.address],
            )
            yield (
                f"{job[0]} of {label}, two Dask workers",
                f"{fast.seconds:.1f} s, {slow.seconds / fast.seconds:.2f}× as fast as one "
                f"({slow.seconds:.1f} s); {agreement(*outputs)} as without a cluster",
            )


def _rows(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)


def _size(path):
    return path.stat().st_size


BENCHMARKS = [debdocs_in_500m, five_gigabytes, many_times_books, millions_of_passages, two_workers]
