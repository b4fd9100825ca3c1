"""`retold align`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from retold.cli import flags
from retold.cli.flags import flag

_PANEL = "Passages"


def align(
    command: typer.Context,
    paths: flags.Paths,
    output: flags.Output = None,
    config: flags.Config = None,
    threads: flags.Threads = None,
    against: Annotated[
        list[Path] | None,
        flag("Compare the inputs with this reference set only; repeatable.", "PATH", _PANEL),
    ] = None,
    only_pairs: Annotated[
        Path | None, flag("Compare only these: two ids or file names a line.", "FILE", _PANEL)
    ] = None,
    preset: Annotated[
        str | None, flag("default (quotation, light editing), paraphrase or ocr.", "NAME", _PANEL)
    ] = None,
    min_words: Annotated[
        int | None, flag("The shortest passage. Default: 7, or 25 for paraphrase.", "N", _PANEL)
    ] = None,
    context: Annotated[
        int | None, flag("Add this many characters before and after each side.", "N", _PANEL)
    ] = None,
    ignore: Annotated[
        list[Path] | None, flag("Template text that never counts; repeatable.", "PATH", _PANEL)
    ] = None,
    series: Annotated[
        str | None, flag("Skip pairs with the same value in this field.", "FIELD", _PANEL)
    ] = None,
    within: Annotated[
        bool | None, flag("Also find repeats inside one document.", None, _PANEL, "--within")
    ] = None,
    max_copies: Annotated[
        int | None,
        flag(
            "Link all copies up to this many, and beyond it each to a few. Default: 30.",
            "N",
            _PANEL,
        ),
    ] = None,
    unit: flags.Unit = None,
    ngram: flags.Ngram = None,
    normalize: flags.Normalize = None,
    stem: flags.Stem = None,
    lemmas: flags.Lemmas = None,
    fold_marks: flags.FoldMarks = None,
    stop_words: flags.StopWords = None,
    text_field: flags.TextField = None,
    id_field: flags.IdField = None,
    encoding: flags.Encoding = None,
    strict: flags.Strict = None,
    max_document_mb: flags.MaxDocumentMb = None,
) -> None:
    """Find the passages that documents share.

    Example: retold align books -o report.html -o passages.jsonl
    """
    arguments = {name: value for name, value in locals().items() if name in command.params}
    from retold.cli.console import running

    with running():
        _run(arguments.pop("paths"), arguments.pop("config"), arguments)


def _run(paths: list[Path], config: Path | None, arguments: dict[str, Any]) -> None:
    started = time.perf_counter()
    # Imported late, so that --help and usage errors do not wait for Numba and Arrow.
    from retold.api import align as job
    from retold.api.options import Options
    from retold.cli.console import closing_summary, progress_bar
    from retold.cli.destinations import Destinations
    from retold.readers.document import ReadSettings
    from retold.reports.terminal import show_alignment

    options = Options(arguments, config, job.OPTION_NAMES | {"output"})
    destinations = Destinations(options.values.pop("output", []))
    reading = options.settings(ReadSettings)
    for name in options.values.keys() & {"against", "ignore"}:
        options.values[name] = destinations.inputs(options.values[name], reading)
    destinations.protect(options.values.values())
    with progress_bar():
        run = job.align(destinations.inputs(paths, reading), **options.values)._run
        destinations.write_files(run)
    destinations.write_standard_output(run, lambda console: show_alignment(run, console))
    summary = f"{run.headline()} ({time.perf_counter() - started:.1f} s)."
    ending = destinations.written() if len(run.passages) else run.advice()
    closing_summary(run.notes(), f"{summary} {ending}")
