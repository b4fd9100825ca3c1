"""How each job scales with threads. Each benchmark yields (what was measured, the figure)."""

from timing import RETOLD, once, side_by_side

from retold.runtime.workers import usable_cores


def serial_share(data, scratch):
    """On 1, 2, 4 and more threads, up to the machine's cores.

    The serial share is the Karp–Flatt metric: with a speed-up of s on n threads, it is
    (n / s − 1) / (n − 1). It counts start-up, work under the GIL, and what cores cost each other.
    """
    counts = [2**power for power in range(max(usable_cores(), 2).bit_length())]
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
        commands = [[*RETOLD, *arguments, *output, "--threads", count] for count in counts]
        once(commands[-1])  # compiles the kernels
        seconds = [cost.seconds for cost in side_by_side(*commands)]
        share = (counts[-1] * seconds[-1] / seconds[0] - 1) / (counts[-1] - 1)
        times = ", ".join(f"{each:.1f}" for each in seconds)
        yield name, f"{share:.0%} serial: {times} s on {counts} threads"


BENCHMARKS = [serial_share]
