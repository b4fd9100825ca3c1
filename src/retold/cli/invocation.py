"""One run of a command: its options, inputs and outputs. No output may replace an input."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, BinaryIO

from retold.cli.console import progress_bar
from retold.cli.earlier_results import columns_of_result
from retold.model.errors import OutputError, SettingsError
from retold.model.option import Table as OptionTable
from retold.model.option import without
from retold.model.urls import Url
from retold.options.given import OUTPUT, Options
from retold.readers.document import ReadSettings
from retold.readers.files import Files
from retold.readers.formats import extension_of
from retold.readers.paths import InputFile, expand, is_index
from retold.readers.remote import location
from retold.writers.extensions import TABLE_FORMATS
from retold.writers.outputs import (
    Output,
    check_kept,
    check_writable,
    expect_distinct,
    file_identity,
    is_folder,
    output_of,
    protect,
    write_files,
)
from retold.writers.tables import Table

if TYPE_CHECKING:
    from retold.results.base import Result
    from retold.runtime.job import Job

_STANDARD_OUTPUT = Path("-")


class Invocation:
    """What a command's function uses to get its options and inputs, and to write its result."""

    progress = staticmethod(progress_bar)

    def __init__(
        self,
        flags: dict[str, Any],
        table: OptionTable,
        shared: OptionTable,
        formats: Sequence[str],
        summarise: Callable[..., None],
    ) -> None:
        """Check the flags against `table`, and check that the outputs can be written.

        `shared` declares what else the settings file may hold, and `formats` what -o takes.
        """
        self.summarise, self._table, self._option_inputs = summarise, table, dict[str, Files]()
        all_taken = {name: replace(option, keyword=True) for name, option in table.items()}
        self.given = given = Options(flags, all_taken, OUTPUT | shared)
        self.reading = given.settings(ReadSettings)
        named = given.values.get("output", []) if formats else []
        self.tables: dict[str, Path] = {
            name: path
            for name, path in given.values.items()
            if table[name].form == "path" and not table[name].keyword
        }
        """The output files that flags other than -o name, by option. Those of -o are `reports`."""
        self.reports = list({p.resolve(): p for p in named if p != _STANDARD_OUTPUT}.values())
        self._wants_rows = _STANDARD_OUTPUT in named
        self.on_terminal = not named and sys.stdout.isatty()
        self._earlier_columns = dict[object, set[str]]()
        """The columns of the files in input folders that were taken for earlier results, by each
        file's identity."""
        self._check_outputs(formats)
        read = [flags.get("config"), *without(given.values, self.tables).values()]
        protect((value for value in read if isinstance(value, Path)), self._existing_outputs)

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments for the job's Python function."""
        return self.given.arguments_for(self._table) | self._option_inputs

    @property
    def shows_texts(self) -> bool:
        """Whether an output quotes the documents, so that they may have to be read again."""
        return self.on_terminal or any(extension_of(p.name)[0] == ".html" for p in self.reports)

    def inputs(self, paths: Sequence[str], read_once: bool) -> Files:
        """Return the files that `paths` name, and resolve options such as --against as well."""
        self.find_other_inputs(read_once)
        files = self.files(paths, read_once)
        keep = self.tables.get("keep")
        if keep and is_folder(keep) and not any(is_index(Path(path)) for path in paths):
            from retold.results.keeping import places_in

            # Refuse a clash between outputs and inputs before the job, and not at its end.
            read = (
                path
                for each in (files, *self._option_inputs.values())
                for path in each.local_files()
            )
            protect(read, places_in(keep, files.entries()))
        return files

    def find_other_inputs(self, read_once: bool) -> None:
        """Resolve the paths in options that name inputs, such as --against and --ignore."""
        for name, paths in self.given.values.items():
            if self._table[name].form == "inputs":
                self._option_inputs[name] = self.files(paths, read_once)

    def write_files(self, result: Any) -> None:
        """Write the files of -o, and the parts of the result that other flags ask for."""
        outputs = [self._output_of(result, path) for path in self.reports]
        for name, path in self.tables.items():
            if name == "keep":
                outputs += result.kept_outputs(path)
            else:
                outputs.append(self._output_of(getattr(result, name), path))
        write_files(outputs)

    def _output_of(self, table: Table, path: Path) -> Output:
        """Return an output, unless it would replace a user's table that only starts like it."""
        columns = self._earlier_columns.get(file_identity(path))
        if columns and columns - set(table.schema):
            raise SettingsError(
                f"{path} is among the inputs, and has columns that this result lacks, so it is not "
                "replaced. Name another, or move it."
            )
        return output_of(table, path)

    def write_standard_output(self, table: Table, view: str = "", **options: Any) -> None:
        """Show a view on a terminal, or write rows to a pipe.

        `view` is the name of a function in `render`, so that Rich is imported only for a terminal.
        """
        if self.on_terminal:
            resolve_name(f"retold.render.{view}")(table, **options)
        elif self._wants_rows or not self.reports:
            with standard_output() as file:
                table.write_to_pipe(file)

    def write_lines(self, lines: Iterable[str], ignore_broken_pipe: bool = False) -> None:
        """Print a command's plain lines, unless `-o -` asks for rows instead."""
        if not self._wants_rows:
            with suppress(*[BrokenPipeError] * ignore_broken_pipe), standard_output() as file:
                file.writelines(map(str.encode, lines))

    def write_named_outputs(self, table: Table) -> None:
        """Write only what flags ask for, for a command that prints plain lines by default."""
        self.write_files(table)
        if self._wants_rows:
            self.write_standard_output(table)

    def report(
        self,
        result: "Result[Any]",
        view: str = "terminal:show_table",
        notes: Sequence[str] = (),
        ending: Sequence[str] = (),
        job: "Job | None" = None,
        **options: Any,
    ) -> None:
        """Write the result to all its outputs, and then the summary with these further `notes`.

        The work files of `job` are removed afterwards. If writing fails they stay, so that the job
        can resume.
        """
        with job.resumable() if job else nullcontext():
            with self.progress("Writing"):
                self.write_files(result)
            self.write_standard_output(result, view, **options)
            notes, headline = [*result.notes, *notes], result.headline()
        if job:
            job.close()
        self.summarise(notes, headline, *(ending or [self.written()]))

    def written(self) -> str:
        """Return the summary's sentence about the files that were written, or ""."""
        files = [*self.reports, *self.tables.values()]
        return f"Wrote {', '.join(map(str, files))}." if files else ""

    def _check_outputs(self, formats: Sequence[str]) -> None:
        for path in self.reports:
            check_writable(path, formats)
        for name, path in self.tables.items():
            if name == "keep":
                check_kept(path)
            else:
                check_writable(path, TABLE_FORMATS)
        expect_distinct([*self.reports, *self.tables.values()])
        self._existing_outputs = [
            path for path in [*self.reports, *self.tables.values()] if path.exists()
        ]

    def files(self, arguments: Sequence[str | Path | Url], read_once: bool) -> Files:
        """Return the input files, and refuse any that an output would overwrite.

        The exception is an earlier result that lies in an input folder. It is left out, so that
        running a command again replaces its last result rather than reading it.
        """
        places = tuple(item if isinstance(item, Url) else location(item) for item in arguments)
        local = (
            [place for place in places if isinstance(place, Path)] if self._existing_outputs else []
        )
        found = [entry for path in local for entry in expand(path) if isinstance(entry, InputFile)]
        # What --keep writes are the user's own records, so they never count as a result.
        kept = self.tables.get("keep")
        outputs = {file_identity(path) for path in self._existing_outputs if path != kept}
        columns = {
            entry.path: of_result
            for entry in found
            if file_identity(entry.path) in outputs
            and not entry.named_directly
            and (of_result := columns_of_result(entry.path)) is not None
        }
        self._earlier_columns |= {file_identity(path): each for path, each in columns.items()}
        earlier_results = frozenset(columns)
        read = (entry.path for entry in found if entry.path not in earlier_results)
        protect(read, self._existing_outputs)
        return Files(places, self.reading, earlier_results, read_once)


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write to standard output: {error.strerror}.") from None
