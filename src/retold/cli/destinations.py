"""Where a command's result goes, and the rule that it never overwrites an input."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from retold.errors import OutputError, SettingsError
from retold.readers.document import ReadSettings
from retold.readers.files import Files
from retold.readers.paths import InputFile, expand
from retold.reports.outputs import Result, check_writable, write_files
from retold.reports.tables import write_json_lines

_STANDARD_OUTPUT = Path("-")
_MARKS_OF_A_RESULT = (b'<meta name="generator" content="retold', b"a_start")
_HEAD_BYTES = 1024


class Destinations:
    def __init__(self, outputs: Sequence[Path]) -> None:
        self._files = list(dict.fromkeys(path for path in outputs if path != _STANDARD_OUTPUT))
        self._on_terminal = not outputs and sys.stdout.isatty()
        self._in_pipe = (_STANDARD_OUTPUT in outputs or not outputs) and not self._on_terminal
        for path in self._files:
            check_writable(path)
        self._existing = [path for path in self._files if path.exists()]

    def inputs(self, paths: Sequence[Path], settings: ReadSettings) -> Files:
        """Run again in the same folder, a command replaces its last result rather than read it."""
        found = [entry for path in paths for entry in expand(path) if isinstance(entry, InputFile)]
        earlier_results = frozenset(
            entry.path
            for entry in found
            if self._is_output(entry.path) and not entry.named_directly and _is_result(entry.path)
        )
        self.protect(entry.path for entry in found if entry.path not in earlier_results)
        return Files(tuple(paths), settings, earlier_results)

    def protect(self, values: Iterable[object]) -> None:
        for value in values:
            if isinstance(value, Path) and self._is_output(value):
                raise SettingsError(
                    f"{value} is an input, and -o would overwrite it. Name another."
                )

    def write_files(self, result: Result) -> None:
        write_files(result, self._files)

    def write_standard_output(self, result: Result, show: Callable[[Console], None]) -> None:
        if self._on_terminal:
            show(Console())
        elif self._in_pipe:
            try:
                write_json_lines(result.schema, result.batches(), sys.stdout.buffer)
                sys.stdout.buffer.flush()
            except BrokenPipeError:
                raise
            except OSError as error:
                raise OutputError(f"Cannot write to standard output: {error.strerror}.") from None

    def written(self) -> str:
        return f"Wrote {', '.join(map(str, self._files))}." if self._files else ""

    def _is_output(self, path: Path) -> bool:
        with suppress(OSError):
            return any(os.path.samefile(path, output) for output in self._existing)  # noqa: PTH121
        return False


def _is_result(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        return not head or any(mark in head for mark in _MARKS_OF_A_RESULT)
    return False
