"""The flags that commands share. Their default is None, so that a settings file can fill them."""

from pathlib import Path
from typing import Annotated, Any

import typer


def flag(help_text: str, metavar: str | None, panel: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=help_text, metavar=metavar, rich_help_panel=panel, show_default=False
    )


Paths = Annotated[
    list[Path],
    typer.Argument(
        metavar="PATH...", help="Files, folders or globs; - is standard input.", readable=False
    ),
]
Output = Annotated[
    list[Path] | None,
    flag(
        "Write .html, .jsonl, .csv, .tsv or .parquet; repeatable. Without it: a readable view "
        "on a terminal, JSON Lines in a pipe.",
        "FILE",
        None,
        "--output",
        "-o",
    ),
]
Config = Annotated[Path | None, flag("A TOML file of options. Flags override it.", "FILE")]
Threads = Annotated[int | None, flag("Default: all cores.", "N")]

TextField = Annotated[
    list[str] | None, flag("A table's text column; repeatable. Default: text.", "NAME", "Reading")
]
IdField = Annotated[
    str | None, flag("A table's id column; '' numbers the rows. Default: id.", "NAME", "Reading")
]
Encoding = Annotated[str | None, flag("The files' encoding. Default: detected.", "NAME", "Reading")]
Strict = Annotated[
    bool | None,
    flag("Stop at an unreadable file instead of skipping it.", None, "Reading", "--strict"),
]
MaxDocumentMb = Annotated[int | None, flag("The largest document. Default: 200.", "N", "Reading")]

Unit = Annotated[str | None, flag("Match words, or their letters.", "word|char", "Text")]
Ngram = Annotated[int | None, flag("The fewest words or letters in a shingle.", "N", "Text")]
Normalize = Annotated[
    str | None,
    flag("none, standard (case and Unicode forms; the default) or early-modern.", "MODE", "Text"),
]
Stem = Annotated[str | None, flag("Compare stems: english, german, … or none.", "LANGUAGE", "Text")]
Lemmas = Annotated[Path | None, flag("A table of form and lemma.", "FILE", "Text")]
FoldMarks = Annotated[
    bool | None, flag("Ignore accents and vowel points.", None, "Text", "--fold-marks")
]
StopWords = Annotated[Path | None, flag("Words to pass over.", "FILE", "Text")]
