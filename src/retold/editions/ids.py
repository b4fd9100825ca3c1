"""Generates ids for units that have none. They must be stable, since decisions refer to them."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from retold.readers.markup.units import Unit


def generate_ids(units: Sequence[Unit], side: str, avoided: Collection[str] = ()) -> None:
    """Gives each unit without an id one that is neither in use nor among `avoided`.

    It is a hash of the unit's words, so that it survives edits to other units. Further units with
    the same words get the endings -2, -3 and so on.
    """
    taken, copies = {*avoided, *(unit.id for unit in units)}, Counter[str]()
    for unit in units:
        if not unit.id:
            unit.id = stem = id_from_words(unit, side)
            while unit.id in taken:
                copies[stem] += 1
                unit.id = f"{stem}-{copies[stem] + 1}"
            taken.add(unit.id)
            unit.generated = True


def id_from_words(unit: Unit, side: str) -> str:
    return f"{side}-{hashlib.sha256(plain_words(unit).encode()).hexdigest()[:10]}"


def plain_words(unit: Unit) -> str:
    return unicodedata.normalize("NFC", " ".join(unit.text.split()))
