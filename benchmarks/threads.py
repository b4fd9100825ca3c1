"""How much of each job is serial. Each benchmark yields (what was measured, the figure)."""

from timing import RETOLD, once, side_by_side


def serial_share(data, scratch):
    """By the Karp–Flatt metric: with a speed-up of s on two threads, the share is 2 / s − 1.

    It counts start-up, work under the GIL, and whatever the two cores cost each other.
    """
    books, debdocs, output = data / "books", data / "debdocs.jsonl", ["-o", scratch / "out.csv"]
    benchmark = ["--against", data / "leaks/benchmark.jsonl", "--against-field", "question"]
    for name, arguments in {
        "align": ["align", books],
        "align, paraphrase": ["align", books, "--preset", "paraphrase"],
        "align, ocr": ["align", books, "--preset", "ocr"],
        "check": ["check", data / "essays/answers", "--against", books],
        "trace": ["trace", data / "newspapers"],
        "dedup": ["dedup", debdocs],
        "trim": ["trim", debdocs],
        "decontaminate": ["decontaminate", debdocs, *benchmark],
        "editions link": ["editions", "link", *sorted(data.glob("editions/geneva-kjv/?.xml"))],
    }.items():
        one, two = ([*RETOLD, *arguments, *output, "--threads", count] for count in (1, 2))
        once(two)  # compiles the kernels
        alone, together = (cost.seconds for cost in side_by_side(one, two))
        share = 2 * together / alone - 1
        yield name, f"{share:.0%} serial: {alone:.1f} s on one thread, {together:.1f} s on two"


BENCHMARKS = [serial_share]
