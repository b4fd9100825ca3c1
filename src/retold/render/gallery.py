"""The HTML report on copied pictures: each group side by side, as embedded thumbnails."""

import base64
import io
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from retold.pictures.picture_set import Picture
from retold.readers.document import UnreadableError
from retold.readers.images import flattened, without_pillow_pixel_limit
from retold.render.pages import PLAIN, render
from retold.results.groups import GroupSummary
from retold.results.pictures import ImageDuplicates, listed
from retold.results.wording import counted, short_names
from retold.runtime.workers import Workers, usable_cores

_MOST_GROUPS, _MOST_MEMBERS, _MOST_PICTURES = 500, 23, 2500
_SIDE, _QUALITY = 200, 70


def gallery(result: ImageDuplicates, path: Path) -> str:
    picture_set, names, shown, budget = (
        result.picture_set,
        short_names(result.ids),
        [],
        _MOST_PICTURES,
    )
    for group in result.largest(_MOST_GROUPS, _MOST_MEMBERS):
        if (budget := budget - 1 - len(group.weakest)) >= 0:
            shown.append(group)

    def card(number: int, similarity: float, words: set[str]) -> dict[str, Any]:
        picture = picture_set.pictures[number]
        return {
            "id": result.ids[number],
            "name": names[number],
            "size": picture.size,
            "content": _content(picture),
            "kilobytes": -(-picture.file_size // 1000),
            "similarity": similarity,
            "differences": listed(words),
            "thumbnail": _thumbnail(picture, result.settings.max_megapixels),
        }

    def cards_of(group: GroupSummary) -> list[dict[str, Any]]:
        cards, of_keeper = [], set()
        for member, similarity in group.weakest:
            keeper_words, of_member = result.differences(group.keeper, member)
            of_keeper |= keeper_words
            cards.append(card(member, similarity, of_member))
        return [card(group.keeper, 1.0, of_keeper), *cards]

    with without_pillow_pixel_limit():
        cards = Workers(usable_cores()).map(cards_of, shown, "Drawing")
    data = {
        "against": result.reference_count is not None,
        "groups": [
            {"number": group.number, "copies": group.dropped, "cards": group_cards}
            for group, group_cards in zip(shown, cards, strict=True)
        ],
    }
    return render("gallery.html", run=result, data=data)


def _content(picture: Picture) -> str:
    """Describe what a thumbnail cannot show: several frames or pages, or a RAW file."""
    if picture.frame_count > 1:
        return counted(picture.frame_count, "frame" if picture.milliseconds[0] else "page")
    return "RAW" if picture.is_raw else ""


def _thumbnail(picture: Picture, most_megapixels: int) -> str:
    """Return a JPEG in Base64 without the file's metadata, or "" if the file cannot be read."""
    with suppress(UnreadableError), closing(picture.source.frames(_SIDE, most_megapixels)) as each:
        image = flattened(next(each).image)
        image.thumbnail((_SIDE, _SIDE))
        image.info.clear()
        image.save(file := io.BytesIO(), "JPEG", quality=_QUALITY)
        return base64.b64encode(file.getvalue()).decode()
    return ""


VIEWS = PLAIN._replace(files={".html": gallery})
