"""`retold shinglecloud` and `retold gst`: the ShingleCloud library's commands, flag for flag."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from retold.cli.flags import Flag, Panel, command
from retold.model.errors import SettingsError

_TEXTS = Panel(
    "Texts",
    {
        "needle": Flag(Path, "FILE", "The text that is sought."),
        "haystack": Flag(Path, "FILE", "The text that is searched."),
        "needledirect": Flag(str, "TEXT", "The needle itself. It overrides --needle."),
        "haystackdirect": Flag(str, "TEXT", "The haystack itself. It overrides --haystack."),
        "preprocess": Flag(str, "NAME", "none, simple (the default), stop, simple+stop or eebo."),
        "tokenizer": Flag(str, "word|character", "Default: word."),
    },
)
_CLOUD = Panel(
    "Matching",
    {
        "ngram": Flag(int, "N", "The tokens in a shingle. Default: 3."),
        "minimum1": Flag(int, "N", "The fewest shingles in a match. Default: 3."),
        "maximum0": Flag(int, "N", "The most missing shingles in a row. Default: 1."),
        "output": Flag(
            str,
            "A,B,…",
            "Print only these, one a line: shinglecloud, containmentneedle, containmenthaystack, "
            "jaccardShingle, jaccardToken, matchedTokens, matchedShingles, tokensInNeedle, "
            "tokensInHaystack, shinglesInNeedle, shinglesInHaystack.",
        ),
    },
)
_TILING = Panel(
    "Matching",
    {
        "tilelength": Flag(int, "N", "The shortest tile. Default: 3."),
        "xml": Flag(bool, "", "Pass over tags."),
        "output": Flag(
            str, "A,B,…", "Print only these: highlight, containmentneedle, containmenthaystack."
        ),
    },
)
_KEYWORDS = {"minimum1": "min_ones", "maximum0": "max_zeros", "tilelength": "min_tile"}


@command(_TEXTS, _CLOUD)
def shinglecloud(output: str | None, **flags: Any) -> None:
    """Find a needle's shingles in a haystack, as the ShingleCloud library's command does."""
    from retold.cli.console import running

    with running():
        from retold.api.clouds import shingle_cloud
        from retold.cli import classic_output as classic

        cloud = shingle_cloud(**_arguments(flags))
        if output is None:
            _print(classic.cloud_report(cloud))
        else:
            _print(classic.chosen(classic.cloud_outputs(cloud), output.lower()))


@command(_TEXTS, _TILING)
def gst(output: str | None, **flags: Any) -> None:
    """Tile a haystack with a needle, as the ShingleCloud library's command does."""
    from retold.cli.console import running

    with running():
        from retold.api.tiles import highlight, tile
        from retold.cli import classic_output as classic

        arguments = _arguments(flags)
        tiling = tile(**arguments)
        outputs = {
            "highlight": lambda: highlight(
                open="<matchedTile>", close="</matchedTile>", **arguments
            ),
            "containmentneedle": lambda: tiling.containment_needle,
            "containmenthaystack": lambda: tiling.containment_haystack,
        }
        _print(classic.tiling_report(tiling) if output is None else classic.chosen(outputs, output))


def _arguments(flags: dict[str, Any]) -> dict[str, Any]:
    from retold.readers.collection import only_document
    from retold.readers.document import ReadSettings
    from retold.readers.rows import well_formed

    arguments = {"preprocess": "simple"}
    for side in ("haystack", "needle"):
        text, path = flags.pop(f"{side}direct"), flags.pop(side)
        if text is None and path is None:
            raise SettingsError(f"Give --{side}=FILE or --{side}direct=TEXT.")
        if text is None:
            text = only_document(path, str(path), ReadSettings(format="text")).text
            # Among characters, a line end is one token however it is saved; the last is none.
            text = re.sub("\r\n?", "\n", text).removesuffix("\n")
        arguments[side] = well_formed(text)
    given = {_KEYWORDS.get(name, name): value for name, value in flags.items() if value is not None}
    return arguments | given


def _print(lines: Iterable[str]) -> None:
    from retold.cli.invocation import standard_output
    from retold.render.wording import printable

    with standard_output() as file:
        for line in lines:
            shown = "\n".join(map(printable, line.split("\n"))) if sys.stdout.isatty() else line
            file.write(f"{shown}\n".encode())
