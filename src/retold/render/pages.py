"""Renders the Jinja templates in `assets`, for reports, servers and notebooks.

Every report extends `page.html`. There is no build step: the scripts that a page names are joined
into one module, after those in `shared/`, which every page gets. The opening comment of each script
gives its rules.

Users' text is never trusted as markup. Templates escape it, or pass it as JSON to the scripts,
which make elements through `h()` in `shared/dom.js`.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from retold.model.problems import Message, in_report, worded
from retold.results.base import Result, Views
from retold.results.wording import similarity_figure
from retold.version import __version__

if TYPE_CHECKING:
    import jinja2


_ASSETS = Path(__file__).with_name("assets")
_SHARED_SCRIPTS = [
    f"shared/{name}"
    for name in ("dom", "theme", "address", "messages", "finding", "table", "printing")
]
_MOST_ROWS = 20


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def script_data(value: object) -> bytes:
    """Encode JSON for a script element. It has no "<", so nothing can end the element early."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def _script(names: list[str]) -> str:
    """Join the shared scripts and these into one module, in which each sees the others' names."""
    paths = [_ASSETS / f"{name}.js" for name in [*_SHARED_SCRIPTS, *names]]
    code = "\n".join(path.read_text("utf-8") for path in paths)
    return f'<script type="module">\n{code}</script>'


@cache
def _environment() -> "jinja2.Environment":
    import jinja2  # slow to import, and most results are never drawn
    from markupsafe import Markup

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        finalize=lambda value: worded(value, in_report) if isinstance(value, Message) else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["asset"] = lambda name: Markup((_ASSETS / name).read_text("utf-8"))
    environment.globals["script"] = lambda names: Markup(_script(names))
    environment.filters["script_data"] = lambda value: Markup(script_data(value).decode())
    environment.globals["version"] = __version__
    environment.filters["number"] = "{:,}".format
    environment.filters["similarity"] = similarity_figure
    return environment


def table_view(result: Result[Any]) -> str:
    """Draw any result for a notebook: its headline, its notes and its first rows."""
    columns = result.rows(range(min(len(result), _MOST_ROWS)))
    return render(
        "table-notebook.html",
        headline=result.headline(),
        advice=result.hint(),
        notes=result.notes,
        names=result.schema,
        rows=list(zip(*(columns[name] for name in result.schema), strict=True)),
        count=len(result),
    )


PLAIN = Views(table_view)
"""The views of a result that is only a table."""
