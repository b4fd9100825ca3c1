"""The gallery: each group's pictures side by side, as embedded thumbnails."""

import base64
import io
from contextlib import suppress
from typing import Any

import numpy as np

from retold.execution.workers import Workers, usable_cores
from retold.readers.document import UnreadableError
from retold.readers.images import own_pixel_limit
from retold.reports.duplicates.largest import largest_groups
from retold.reports.pages import render
from retold.reports.pictures.run import ImagesRun
from retold.reports.wording import short_names

_MOST_GROUPS, _MOST_MEMBERS, _MOST_PICTURES = 500, 23, 2500
_SIDE, _QUALITY = 200, 70


def gallery(run: ImagesRun) -> str:
    album, names, shown, room = run.album, short_names(run.ids), [], _MOST_PICTURES
    for group in largest_groups(run.groups, _MOST_GROUPS, _MOST_MEMBERS):
        if (room := room - 1 - len(group.weakest)) >= 0:
            shown.append(group)

    def card(item: tuple[int, int, float]) -> dict[str, Any]:
        keeper, picture, similarity = item
        row = album.rows[picture]
        return {
            "name": names[picture],
            "size": album.features.size[row].tolist(),
            "kilobytes": -(-int(album.file_sizes[row]) // 1000),
            "similarity": similarity,
            "differences": run.differences(np.array([keeper]), np.array([picture]))[0],
            "thumbnail": _thumbnail(run, row),
        }

    with own_pixel_limit():
        members = [[(g.keeper, *own) for own in [(g.keeper, 1.0), *g.weakest]] for g in shown]
        cards = Workers(usable_cores()).map(lambda own: list(map(card, own)), members, "Drawing")
    return render("gallery.html", run=run, groups=list(zip(shown, cards, strict=True)))


def _thumbnail(run: ImagesRun, row: int) -> str:
    """Empty if the file has gone since. It has none of the file's metadata."""
    with suppress(UnreadableError):
        image, _, _ = run.album.sources[row].decoded(_SIDE, run.settings)
        image.thumbnail((_SIDE, _SIDE))
        image.info.clear()
        image.save(file := io.BytesIO(), "JPEG", quality=_QUALITY)
        return base64.b64encode(file.getvalue()).decode()
    return ""
