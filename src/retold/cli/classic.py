"""`retold shinglecloud` and `retold gst`, which mimic the ShingleCloud library's commands."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import retold
from retold.cli.flags import command
from retold.model.option import without
from retold.results.wording import printable

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation

_OPTIONS = "retold.classic.settings"


@command("CLOUD_COMMAND", module=_OPTIONS)
def shinglecloud(call: Invocation) -> None:
    """Find one text in another by shared shingles, as the ShingleCloud library does.

    The needle is the text to search for, and the haystack the text to search in. The flags are
    those of the library's command.

    Example: retold shinglecloud --needle=quote.txt --haystack=book.txt
    """
    from retold.classic import printing as classic

    cloud, output = retold.shingle_cloud(**_arguments(call)), call.given["output"]
    if output is None:
        _print(classic.cloud_report(cloud))
    else:
        _print(classic.chosen(classic.cloud_outputs(cloud), output.lower()))


@command("TILE_COMMAND", module=_OPTIONS)
def gst(call: Invocation) -> None:
    """Find one text in another by Greedy String Tiling, as the ShingleCloud library does.

    The needle is the text to search for, and the haystack the text to search in. A tile is a run of
    tokens that both have. The flags are those of the library's command.

    Example: retold gst --needle=quote.txt --haystack=book.txt
    """
    from retold.classic import printing as classic

    arguments, output = _arguments(call), call.given["output"]
    tiling = retold.tile(**arguments)
    arguments.update(open="<matchedTile>", close="</matchedTile>")
    outputs = {
        "highlight": lambda: retold.highlight(**arguments, escape=False),
        "containmentneedle": lambda: tiling.containment_needle,
        "containmenthaystack": lambda: tiling.containment_haystack,
    }
    _print(classic.tiling_report(tiling) if output is None else classic.chosen(outputs, output))


def _arguments(call: Invocation) -> dict[str, Any]:
    """Read the two texts, and translate the library's flags to the Python function's keywords."""
    from retold.classic.settings import KEYWORD_OF
    from retold.readers.collection import only_document
    from retold.readers.document import ReadSettings
    from retold.readers.rows import well_formed

    flags = without(call.given.values, ["output"])
    arguments = {"preprocess": call.given["preprocess"]}
    for side in ("haystack", "needle"):
        text, path = flags.pop(f"{side}direct", None), flags.pop(side, None)
        if text is None and path is None:
            raise retold.SettingsError(f"Give --{side}=FILE or --{side}direct=TEXT.")
        if text is None:
            text = only_document(path, str(path), ReadSettings(format="text")).text
            # When characters are the tokens, any line end must count as one, and the last as none.
            text = re.sub("\r\n?", "\n", text).removesuffix("\n")
        arguments[side] = well_formed(text)
    return arguments | {KEYWORD_OF.get(name, name): value for name, value in flags.items()}


def _print(lines: Iterable[str]) -> None:
    from retold.cli.invocation import standard_output

    with standard_output() as file:
        for line in lines:
            shown = "\n".join(map(printable, line.split("\n"))) if sys.stdout.isatty() else line
            file.write(f"{shown}\n".encode())
