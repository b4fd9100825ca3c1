"""`retold serve`."""

from typing import Any

import click

from retold.cli.flags import NO_OUTPUT, Flag, Panel, command

LISTENING = Panel(
    "Listening",
    {
        "host": Flag(str, "ADDRESS", "Default: 127.0.0.1. One beyond this computer needs a token."),
        "port": Flag(int, "N", "Default: 8000. 0 takes any that is free."),
        "token": Flag(str, "SECRET", "What clients must send. Default: $RETOLD_TOKEN."),
    },
)
_SEARCHING = Panel(
    "Searching",
    {
        "read_only": Flag(bool, "", "Let nobody add or remove documents."),
        "max_upload_mb": Flag(
            int, "N", "The largest request, and the most text in one. Default: 20."
        ),
        "keep_queries": Flag(bool, "", "Keep each query as a file in DIR/query_docs."),
        "threads": Flag(int, "N", "Queries at once. Default: all cores, up to 8."),
    },
)


@command(LISTENING, _SEARCHING, NO_OUTPUT.without("threads"))
@click.argument("folder", metavar="DIR", required=False)
def serve(folder: str | None, **flags: Any) -> None:
    """Serve an index to browsers and programs, until Ctrl-C.

    Example: retold serve library.retold
    """
    from retold.cli.console import running

    with running():
        from retold.web import server

        server.serve(folder, **flags)
