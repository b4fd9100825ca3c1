"""`retold.serve`."""

from __future__ import annotations

import logging
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from retold.api import index_options, jobs
from retold.api.index import Index
from retold.index.folder import KEPT_QUERIES
from retold.model.errors import InputError
from retold.model.problems import Command
from retold.options.given import Options
from retold.options.keywords import takes
from retold.options.shared import Listening
from retold.readers.remote import local_only
from retold.results.wording import counted
from retold.web.listening import bound, run
from retold.web.search import Service, search_application
from retold.web.search_work import Served, warm_up

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.SERVE)
def serve(path: str | os.PathLike[str] | None = None, **options: Unpack[typed.Serve]) -> None:
    """Serve an index over HTTP, as JSON routes and as a web page, until interrupted.

    Args:
        path: The index's folder, or an empty one. Default: `data_directory` in `config`.
    """
    given = Options(options, jobs.SERVE)
    listening, read_only = given.settings(Listening), given["read_only"]
    index = Index(path, **given.passed_on(jobs.INDEX))
    keeps = "query_docs" in given.values if given["keep_queries"] is None else given["keep_queries"]
    kept_in = Path(given["query_docs"] or index.path / KEPT_QUERIES) if keeps else None
    kept_in = kept_in and local_only(kept_in)
    if not index.path.is_dir():
        raise InputError(
            f"{index.path}: no such folder. ", Command("index add"), " makes an index."
        )

    with bound(listening) as listener, suppress(KeyboardInterrupt):
        if not read_only and not index._folder.holds_index():
            index.add([])
        served = Served.of(index)
        reading = index_options.reading(given, index._snapshot().purpose.settings)
        service = Service(served, reading, read_only, listening.max_upload_mb, kept_in)
        with closing(service):
            logging.getLogger("retold").info("Starting, which takes longer the first time.")
            service.light.warm_up(warm_up, served)
            run(search_application(service), listener, listening, counted(len(index), "document"))
