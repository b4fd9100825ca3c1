"""`retold.serve`."""

import logging
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Unpack

import msgspec

from retold.api import index_options
from retold.api.index import Index
from retold.api.index_options import IndexOptions
from retold.api.options import Options
from retold.index.folder import KEPT_QUERIES
from retold.model.errors import InputError
from retold.model.problems import Command
from retold.readers.remote import local_only
from retold.render.wording import counted
from retold.web.listening import Listening, bound, run
from retold.web.search import search_application
from retold.web.search_desk import Desk
from retold.web.search_work import Served, warm_up


class _Serving(msgspec.Struct, frozen=True):
    read_only: bool = False
    keep_queries: bool | None = None


_OWN_OPTIONS = {*Listening.__struct_fields__, *_Serving.__struct_fields__, "query_docs"}


def serve(
    path: str | os.PathLike[str] | None = None,
    *,
    host: str | None = None,
    port: int | None = None,
    token: str | None = None,
    read_only: bool | None = None,
    max_upload_mb: int | None = None,
    keep_queries: bool | None = None,
    query_docs: Path | None = None,
    config: Path | None = None,
    **options: Unpack[IndexOptions],
) -> None:
    """Serve an index over HTTP, as JSON routes and as a web page, until interrupted.

    Args:
        path: The index's folder, or an empty one. Default: `data_directory` in `config`.
        host: 127.0.0.1. An address that other computers can reach needs a token.
        port: 8000, or `shingle_server_port` in `config`. 0 takes any that is free.
        token: What clients must send as a bearer token. Default: the variable RETOLD_TOKEN.
        read_only: Let nobody add or remove documents.
        max_upload_mb: The largest request, and the most text in one: 20.
        keep_queries: Keep each query as a file, in the folder `query_docs` inside the index's.
        query_docs: Keep them in this folder instead.
        config: A TOML file that holds any of the options. Arguments override it.
        **options: As for `retold.Index`.
    """
    arguments = {
        "host": host,
        "port": port,
        "token": token,
        "read_only": read_only,
        "max_upload_mb": max_upload_mb,
        "keep_queries": keep_queries,
        "query_docs": query_docs,
    }
    given = Options({**arguments, **options}, config, _OWN_OPTIONS | index_options.OPTION_NAMES)
    listening, serving = given.settings(Listening), given.settings(_Serving)
    index = Index(path, **{k: v for k, v in given.values.items() if k not in _OWN_OPTIONS})
    keeps = "query_docs" in given.values if serving.keep_queries is None else serving.keep_queries
    kept_in = Path(given.values.get("query_docs", index.path / KEPT_QUERIES)) if keeps else None
    kept_in = kept_in and local_only(kept_in)
    if not index.path.is_dir():
        raise InputError(
            f"{index.path}: no such folder. ", Command("index add"), " makes an index."
        )

    with bound(listening) as listener, suppress(KeyboardInterrupt):
        if not serving.read_only and not index._folder.holds_index():
            index.add([])
        served = Served.of(index)
        reading = index_options.reading(given, index._snapshot().purpose.settings)
        desk = Desk(served, reading, serving.read_only, listening.max_upload_mb, kept_in)
        with closing(desk):
            logging.getLogger("retold").info("Starting, which takes longer the first time.")
            desk.light.warm_up(warm_up, served)
            run(search_application(desk), listener, listening, counted(len(index), "document"))
