"""The flags that commands share. Their default is None, so that a settings file can fill them."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer


class Flag(NamedTuple):
    kind: Any
    metavar: str
    help: str
    short: str = ""


class Panel(NamedTuple):
    title: str | None
    flags: Mapping[str, Flag]


Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Files, folders, globs or URLs; - is standard input."),
]

GENERAL = Panel(
    None,
    {
        "output": Flag(
            list[Path],
            "FILE",
            "Write .html, .jsonl, .csv, .tsv or .parquet; repeatable. Without it: a readable "
            "view on a terminal, JSON Lines in a pipe.",
            "-o",
        ),
        "config": Flag(Path, "FILE", "A TOML file of options. Flags override it."),
        "threads": Flag(int, "N", "Default: all cores."),
    },
)
READING = Panel(
    "Reading",
    {
        "text_field": Flag(list[str], "NAME", "A table's text column; repeatable. Default: text."),
        "id_field": Flag(str, "NAME", "A table's id column; '' numbers the rows. Default: id."),
        "format": Flag(str, "NAME", "Read every input as text, jsonl, json, csv, tsv or parquet."),
        "encoding": Flag(str, "NAME", "The files' encoding. Default: detected."),
        "strict": Flag(bool, "", "Stop at an unreadable file instead of skipping it."),
        "max_document_mb": Flag(int, "N", "The largest document. Default: 200."),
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


def taking(*panels: Panel) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Declares flags to Typer, for a command that receives them as `**flags`."""

    def declare(command: Callable[..., None]) -> Callable[..., None]:
        *parameters, _ = inspect.signature(command, eval_str=True).parameters.values()
        for panel in panels:
            parameters += [
                _parameter(name, flag, panel.title) for name, flag in panel.flags.items()
            ]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return declare


def _parameter(name: str, flag: Flag, panel: str | None) -> inspect.Parameter:
    option = typer.Option(
        *filter(None, ["--" + name.replace("_", "-"), flag.short]),
        help=flag.help,
        metavar=flag.metavar or " ",
        rich_help_panel=panel,
        show_default=False,
    )
    annotation: object = Annotated[flag.kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
