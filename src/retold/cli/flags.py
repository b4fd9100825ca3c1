"""The flags that commands share. Their default is None, so that a settings file can fill them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import click

from retold.model.urls import redacted


class Flag(NamedTuple):
    kind: type
    metavar: str
    help: str
    repeatable: bool = False
    short: str = ""


class Panel(NamedTuple):
    title: str
    flags: Mapping[str, Flag]

    def without(self, *names: str) -> "Panel":
        return Panel(self.title, {k: flag for k, flag in self.flags.items() if k not in names})


GENERAL = Panel(
    "General",
    {
        "output": Flag(
            Path,
            "FILE",
            "Write .html, .jsonl, .json, .csv, .tsv or .parquet. Without it: a readable view on "
            "a terminal, JSON Lines in a pipe.",
            repeatable=True,
            short="-o",
        ),
        "config": Flag(Path, "FILE", "A TOML file of options. Flags override it."),
        "threads": Flag(int, "N", "Default: all cores."),
    },
)
TABLE_ONLY = Panel(
    GENERAL.title,
    {
        **GENERAL.flags,
        "output": GENERAL.flags["output"]._replace(
            help=GENERAL.flags["output"].help.replace(".html, ", "")
        ),
    },
)
"""For commands that have no HTML report."""
NO_OUTPUT = GENERAL.without("output")
READING = Panel(
    "Reading",
    {
        "text_field": Flag(str, "NAME", "A table's text column. Default: text.", repeatable=True),
        "id_field": Flag(str, "NAME", "A table's id column; '' numbers the rows. Default: id."),
        "format": Flag(
            str,
            "NAME",
            "One of text, xml, html, hocr, warc, pdf, docx, odt, rtf, epub, mail, jsonl, json, "
            "csv, tsv, parquet, xlsx or ods.",
        ),
        "metadata": Flag(Path, "FILE", "A table of title, author, date and more, by id or file."),
        "split": Flag(str, "ELEMENT", "Each such element of an XML file is a document."),
        "notes": Flag(bool, "", "Read the notes of XML and TEI too, each after its paragraph."),
        "all_text": Flag(bool, "", "Read a web page's navigation and frame too."),
        "encoding": Flag(str, "NAME", "The files' encoding. Default: detected."),
        "strict": Flag(bool, "", "Stop at an unreadable file instead of skipping it."),
        "max_document_mb": Flag(int, "N", "The largest document. Default: 200."),
        "max_archive_mb": Flag(int, "N", "The largest archive, unpacked. Default: 10,000."),
        "max_depth": Flag(int, "N", "The deepest nesting of elements. Default: 2,000."),
    },
)
TEXT = Panel(
    "Text",
    {
        "unit": Flag(str, "word|char", "Match words, or their letters."),
        "ngram": Flag(int, "N", "The words or letters in a shingle."),
        "normalize": Flag(
            str, "MODE", "none, standard (case and Unicode forms; the default) or early-modern."
        ),
        "stem": Flag(str, "LANGUAGE", "Compare stems: english, german, … or none."),
        "lemmas": Flag(Path, "FILE", "A table of form and lemma."),
        "fold_marks": Flag(bool, "", "Ignore accents and vowel points."),
        "stop_words": Flag(Path, "FILE", "Words to pass over."),
    },
)
AGAINST_FIELD = Flag(
    str, "NAME", "The reference set's text column. Default: as --text-field.", repeatable=True
)
NO_SYMBOLS = Flag(bool, "", "Compare words alone, without signs such as + or emoji.")

SCALE = Panel(
    "Large jobs",
    {
        "memory": Flag(
            str, "SIZE", "Such as 8G; a larger job works through files. Default: 60% of all."
        ),
        "work_dir": Flag(str, "DIR", "Where such files go, and a stopped job goes on from."),
        "cluster": Flag(str, "ADDRESS", "Run on the workers of this Dask scheduler."),
    },
)

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)


class _Command(click.Command):
    """Lists its flags panel by panel."""

    panels: tuple[Panel, ...] = ()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {option.name: option.get_help_record(ctx) for option in self.params}
        for panel in self.panels:
            with formatter.section(panel.title):
                formatter.write_dl([record for name in panel.flags if (record := records[name])])


class Commands(click.Group):
    """Lists them in their own order, and wraps a summary where Click would cut it short."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:  # it may quote a misplaced argument
            error.message = redacted(error.message)  # type: ignore[misc]
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [(name, own.get_short_help_str(200)) for name, own in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def command(
    *panels: Panel, name: str | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command of a function that receives the panels' flags as keyword arguments."""

    def declare(function: Callable[..., None]) -> click.Command:
        declared = click.command(name, cls=_Command, no_args_is_help=True)(function)
        declared.panels = panels
        declared.params += [_option(*item) for panel in panels for item in panel.flags.items()]
        return declared

    return declare


def _option(name: str, flag: Flag) -> click.Option:
    def given_or_none(ctx: click.Context, option: click.Parameter, value: Any) -> Any:
        return (list(value) or None) if flag.repeatable else value

    return click.Option(
        [*filter(None, [flag.short]), "--" + name.replace("_", "-")],
        type=flag.kind,
        is_flag=flag.kind is bool or None,
        default=None,
        multiple=flag.repeatable,
        metavar=flag.metavar or None,
        help=flag.help + (" Repeatable." if flag.repeatable else ""),
        callback=given_or_none,
    )
