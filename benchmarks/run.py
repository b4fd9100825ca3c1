"""Runs the benchmarks, or those named, on a folder of unpacked reference data."""

import argparse
import tempfile
from pathlib import Path

import classes
import duplicates
import editions
import index
import large
import mail
import meaning
import passages
import pictures
import readers
import reprints
import threads
import training
import two_texts

BENCHMARKS = {
    benchmark.__name__: benchmark
    for module in (
        passages,
        meaning,
        classes,
        reprints,
        duplicates,
        training,
        two_texts,
        readers,
        index,
        editions,
        mail,
        pictures,
        threads,
        large,
    )
    for benchmark in module.BENCHMARKS
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            for work, figure in BENCHMARKS[name](arguments.data, Path(scratch)):
                print(f"{work:40} {figure}", flush=True)


if __name__ == "__main__":
    main()
