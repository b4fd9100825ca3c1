"""`retold.review_editions`: the server for reviewing links. Its routes are private to its page."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import msgspec
from fastapi import FastAPI, Request, Response
from starlette.concurrency import run_in_threadpool

from retold.api import jobs
from retold.editions.decisions import Field, Subject, login_name
from retold.editions.project import Project, Seen
from retold.model.errors import InputError
from retold.options.given import Options
from retold.options.keywords import takes
from retold.options.shared import Listening
from retold.readers.rows import well_formed
from retold.render.pages import render
from retold.web.application import answer, application
from retold.web.bodies import parsed
from retold.web.listening import bound, run
from retold.web.review_pages import Pages

if TYPE_CHECKING:
    from retold.options import typed

_Name = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=200)]


class _Change(msgspec.Struct, forbid_unknown_fields=True):
    a: str
    b: str
    field: Field
    value: str
    who: _Name
    seen: Seen


class _Undoing(msgspec.Struct, forbid_unknown_fields=True):
    who: _Name
    seen: Seen
    receipts: list[str]


@takes(jobs.REVIEW)
def review_editions(
    path: str | os.PathLike[str], **options: "Unpack[typed.ReviewEditions]"
) -> None:
    """Review a project's links in a browser. This serves the app until it is interrupted.

    Args:
        path: The folder that was given to `link_editions` as `project`.
    """
    given = Options(options, jobs.REVIEW)
    listening, who = given.settings(Listening), given["who"]
    project, log = Project(Path(path)), logging.getLogger("retold")
    project.current()
    with bound(listening) as listener, suppress(KeyboardInterrupt):
        log.info("Starting, which takes longer the first time.")
        pages = Pages(project)
        # One view is built in advance, so that the first reviewer does not wait for the search.
        pages.unit(0, project.current().a.units[0].id)
        for warning in pages.state("")["warnings"]:
            log.warning("%s", warning)
        app = _application(project, pages, well_formed(who or login_name()))
        run(app, listener, listening, f"the review of {project.folder}")


def _application(project: Project, pages: Pages, reviewer: str) -> FastAPI:
    name = well_formed(project.folder.resolve().name)
    page = render("editions/review.html", name=name, who=reviewer)
    app = application("retold review", page)

    views = pages.parallel, pages.queue, pages.unit, pages.search, pages.history
    for view in (pages.state, pages.generation, pages.note, *views):
        route = app.get(f"/page/{view.__name__}", include_in_schema=False, response_model=None)
        route(_answering(view))

    @app.post("/page/decide", include_in_schema=False)
    async def decide(request: Request) -> Response:
        change, _ = await parsed(request, _Change)
        if change.field == "verdict" and change.value not in ("confirmed", "rejected"):
            raise InputError("A verdict is confirmed or rejected.")
        subject, value = Subject(change.a, change.b, change.field), change.value.strip()
        entry = await run_in_threadpool(project.decide, subject, value, change.who, change.seen)
        return answer({"receipt": entry.receipt})

    @app.post("/page/undo", include_in_schema=False)
    async def undo(request: Request) -> Response:
        undoing, _ = await parsed(request, _Undoing)
        undone = await run_in_threadpool(project.undo, undoing.who, undoing.seen, undoing.receipts)
        return answer(await run_in_threadpool(pages.described, undone))

    return app


def _answering(view: Callable[..., object]) -> Callable[..., Response]:
    """Make a JSON route of a view. FastAPI reads its parameters through `wraps`."""
    return wraps(view)(lambda **parameters: answer(view(**parameters)))
