"""`retold serve`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from retold.cli.flags import command

if TYPE_CHECKING:
    from retold.cli.invocation import Invocation


@command("SERVE", file="INDEX")
@click.argument("folder", metavar="DIR", required=False)
def serve(call: Invocation, folder: str | None) -> None:
    """Serve an index to browsers and programs, until Ctrl-C.

    Example: retold serve library.retold
    """
    from retold.web import server

    server.serve(folder, **call.options)
