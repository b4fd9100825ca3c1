"""Checks an uploaded class in a worker process of the search server."""

import base64
import io
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from retold.api import jobs
from retold.api.check import check_readings
from retold.api.references import compared_sets
from retold.model.document import Document
from retold.model.errors import InputError, LimitError
from retold.model.problems import Limit
from retold.options.given import Options
from retold.readers.collection import Documents
from retold.readers.document import MEGABYTE, Reading, ReadSettings
from retold.render.submissions.page import class_data, class_page
from retold.submissions.set_aside import SetAside
from retold.web.messages import encoded_for_page
from retold.web.search_work import ServedIndex
from retold.web.uploads import Files, unpacked_mb


def check_class(
    served: ServedIndex,
    files: Files,
    ignored: list[Document],
    group_by: str | None,
    reading: ReadSettings,
    most_mb: int,
    reports_without: SetAside | None = None,
) -> bytes:
    """Return JSON with the page's data, or with a zip of the reports in Base64.

    The reports are made if `reports_without` says what is set aside in them.
    """
    index = served.index
    options: dict[str, object] = {"ignore": ignored, "group_by": group_by, "threads": 1}
    if index._snapshot().config.settings.model is not None:
        options |= {"preset": "meaning", "model": served.model}
    references = compared_sets([], index, reading)[1] if len(index) else None
    result = check_readings(
        _readings(files, reading, most_mb),
        [],
        references,
        Options(options, jobs.CHECK),
        reports_without or SetAside(),
    )
    if reports_without is None:
        return encoded_for_page({"data": class_data(result), "notes": result.notes})
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("class.html", class_page(result, Path()))
        for name, page in result.student_pages(result).items():
            archive.writestr(f"students/{name}", page)
    return encoded_for_page(base64.b64encode(packed.getvalue()).decode())


def _readings(files: Files, settings: ReadSettings, most_mb: int) -> Iterator[Reading]:
    """Read the uploads through a temporary folder, because archives can only be read from files.

    The folder's path is removed from all ids and places.
    """
    limits = dict.fromkeys(("max_archive_mb", "max_document_mb"), unpacked_mb(most_mb))
    settings, remaining = replace(settings, strict=False, threads=1, **limits), most_mb * MEGABYTE
    with tempfile.TemporaryDirectory(prefix="retold-class-") as folder:
        for name, data in files:
            try:
                with Path(folder, Path(name).name).open("xb") as file:
                    file.write(data)
            except (OSError, ValueError):
                raise InputError(
                    f"{name}: this name is given twice, or cannot be a file's."
                ) from None
        for each in Documents(Path(folder), "submissions", settings).readings():
            each = replace(each, place=each.place.removeprefix(folder + os.sep))
            if isinstance(each, Document):
                if (remaining := remaining - len(each.text)) < 0:
                    raise LimitError(
                        "The text is over ", Limit("max_upload_mb", most_mb, "MB"), "."
                    )
                yield replace(each, id=each.id.removeprefix(folder + os.sep))
            else:
                yield each
