"""`retold.review_editions`, and its routes. They serve its own page, and are not public."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

import msgspec
from fastapi import FastAPI, Query, Request, Response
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
from retold.web.review_desk import Desk

if TYPE_CHECKING:
    from retold.options import typed

_Side = Annotated[int, Query(ge=0, le=1)]
_Count = Annotated[int, Query(ge=0)]
_Name = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=200)]


class _Change(msgspec.Struct, forbid_unknown_fields=True):
    a: str
    b: str
    field: Field
    value: str
    who: _Name
    seen: Seen


class _Undoing(msgspec.Struct, forbid_unknown_fields=True):
    number: int
    who: _Name


@takes(jobs.REVIEW)
def review_editions(
    path: str | os.PathLike[str], **options: "Unpack[typed.ReviewEditions]"
) -> None:
    """Serve the review app for a project of `link_editions`, until interrupted.

    Args:
        path: The project's folder.
    """
    given = Options(options, jobs.REVIEW)
    listening, who = given.settings(Listening), given["who"]
    project, log = Project(Path(path)), logging.getLogger("retold")
    project.current()
    with bound(listening) as listener, suppress(KeyboardInterrupt):
        log.info("Starting, which takes longer the first time.")
        desk = Desk(project)
        desk.warm_up()
        for warning in desk.state("").warnings:
            log.warning("%s", warning)
        app = _application(project, desk, well_formed(who or login_name()), who is not None)
        run(app, listener, listening, f"the review of {project.folder}")


def _application(project: Project, desk: Desk, reviewer: str, is_named: bool) -> FastAPI:
    name = well_formed(project.folder.resolve().name)
    page = render("editions/review.html", name=name, who=reviewer, is_named=is_named)
    app = application("retold review", page)

    @app.get("/page/state", include_in_schema=False)
    def state(who: str) -> Response:
        return answer(desk.state(who))

    @app.get("/page/parallel", include_in_schema=False)
    def parallel(side: _Side, unit: _Count) -> Response:
        return answer(desk.parallel(side, unit))

    @app.get("/page/queue", include_in_schema=False)
    def queue(page: _Count) -> Response:
        return answer(desk.queue(page))

    @app.get("/page/unit", include_in_schema=False)
    def unit(side: _Side, unit: _Count, text: str = "") -> Response:
        return answer(desk.unit(side, unit, text))

    @app.get("/page/search", include_in_schema=False)
    def search(text: str, among: Literal["all", "unlinked", "noted"], page: _Count) -> Response:
        return answer(desk.search(text, among, page))

    @app.get("/page/history", include_in_schema=False)
    def history(page: _Count, troubled: bool = False) -> Response:
        return answer(desk.history(page, troubled))

    @app.post("/page/decide", include_in_schema=False)
    async def decide(request: Request) -> Response:
        change, _ = await parsed(request, _Change)
        if change.field == "verdict" and change.value not in ("confirmed", "rejected"):
            raise InputError("A verdict is confirmed or rejected.")
        subject, value = Subject(change.a, change.b, change.field), change.value.strip()
        await run_in_threadpool(project.decide, subject, value, change.who, change.seen)
        return answer({})

    @app.post("/page/undo", include_in_schema=False)
    async def undo(request: Request) -> Response:
        undoing, _ = await parsed(request, _Undoing)
        await run_in_threadpool(project.undo, undoing.who, undoing.number)
        return answer({})

    return app
