"""Opens a server's socket, and runs its app there behind the `Guard`."""

import ipaddress
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from retold.model.errors import OutputError, SettingsError
from retold.model.problems import Option
from retold.options.shared import Listening
from retold.readers.document import MEGABYTE
from retold.web.guard import Guard

_MOST_CONNECTIONS = 500
_SECONDS_TO_FINISH = 5


@contextmanager
def bound(settings: Listening) -> Iterator[socket.socket]:
    """Yield a listening socket, on IPv4 if possible. Only loopback is allowed without a token."""
    host, port = settings.host.strip("[]"), settings.port
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"Cannot use host = {settings.host!r}: {error}.") from None
    family, kind, protocol, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if not settings.secret and not ipaddress.ip_address(address[0]).is_loopback:
        raise SettingsError(
            f"Other computers can reach {settings.host}, so it needs a token. "
            "Set RETOLD_TOKEN, or give ",
            Option("token"),
            ".",
        )
    # asyncio turns off Nagle's 40 ms delay only if the socket names its protocol.
    with socket.socket(family, kind, protocol) as listener:
        try:
            if os.name == "posix":
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            listener.listen()
        except OSError as error:
            raise OutputError(
                f"Cannot listen on {host} port {port}: {error.strerror}. ",
                Option("port"),
                " names another.",
            ) from None
        yield listener


def run(app: ASGIApp, listener: socket.socket, settings: Listening, what: str) -> None:
    """Serve until Ctrl-C, which lets open requests finish and then raises `KeyboardInterrupt`."""
    host, port = listener.getsockname()[:2]
    config = uvicorn.Config(
        Guard(app, settings.host, settings.secret, settings.max_upload_mb * MEGABYTE),
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    logging.getLogger("retold").warning("Serving %s at %s until Ctrl-C.", what, address)
    uvicorn.Server(config).run([listener])
