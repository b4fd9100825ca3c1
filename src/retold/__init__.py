"""Find reused text: which passages were copied, quoted or reworded from where,
and which documents are near-duplicates.

Only the names in `__all__` are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from retold.model.errors import InputError, OutputError, RetoldError, SettingsError
from retold.version import __version__ as __version__

if TYPE_CHECKING:
    from retold import mail
    from retold.api.align import align
    from retold.api.alignment import Alignment, Overmatch, Passage
    from retold.api.compare import compare
    from retold.api.comparison import Comparison, Match
    from retold.api.dedup import dedup
    from retold.api.editions import EditionProject, link_editions
    from retold.api.images import dedup_images
    from retold.api.index import Index
    from retold.api.read import read
    from retold.api.signatures import minhash
    from retold.classic.clouds import CloudMatch, ShingleCloud, shingle_cloud
    from retold.classic.intersection import Intersection, Region, regions
    from retold.classic.tiles import Tile, Tiling, highlight, tile
    from retold.model.document import Document
    from retold.results.base import Listing
    from retold.results.duplicates import Duplicates
    from retold.results.editions import Decision, EditionLinks, Link, Proposal
    from retold.results.groups import Member, Pair, Pairs
    from retold.results.index import Addition, Entry
    from retold.results.pictures import ImageDuplicates, ImageMember, ImagePair
    from retold.web.review import review_editions
    from retold.web.server import serve

__all__ = [
    "Addition",
    "Alignment",
    "CloudMatch",
    "Comparison",
    "Decision",
    "Document",
    "Duplicates",
    "EditionLinks",
    "EditionProject",
    "Entry",
    "ImageDuplicates",
    "ImageMember",
    "ImagePair",
    "Index",
    "InputError",
    "Intersection",
    "Link",
    "Listing",
    "Match",
    "Member",
    "OutputError",
    "Overmatch",
    "Pair",
    "Pairs",
    "Passage",
    "Proposal",
    "Region",
    "RetoldError",
    "SettingsError",
    "ShingleCloud",
    "Tile",
    "Tiling",
    "align",
    "compare",
    "dedup",
    "dedup_images",
    "highlight",
    "link_editions",
    "mail",
    "minhash",
    "read",
    "regions",
    "review_editions",
    "serve",
    "shingle_cloud",
    "tile",
]

# Loaded on first use, so that `retold --help` does not wait for Numba.
_NAMES_IN = {
    "api.align": ["align"],
    "api.alignment": ["Alignment", "Overmatch", "Passage"],
    "api.compare": ["compare"],
    "api.comparison": ["Comparison", "Match"],
    "api.dedup": ["dedup"],
    "api.editions": ["EditionProject", "link_editions"],
    "api.images": ["dedup_images"],
    "api.index": ["Index"],
    "api.read": ["read"],
    "api.signatures": ["minhash"],
    "classic.clouds": ["CloudMatch", "ShingleCloud", "shingle_cloud"],
    "classic.intersection": ["Intersection", "Region", "regions"],
    "classic.tiles": ["Tile", "Tiling", "highlight", "tile"],
    "model.document": ["Document"],
    "results.base": ["Listing"],
    "results.duplicates": ["Duplicates"],
    "results.editions": ["Decision", "EditionLinks", "Link", "Proposal"],
    "results.groups": ["Member", "Pair", "Pairs"],
    "results.index": ["Addition", "Entry"],
    "results.pictures": ["ImageDuplicates", "ImageMember", "ImagePair"],
    "web.review": ["review_editions"],
    "web.server": ["serve"],
}


def __getattr__(name: str) -> Any:
    if name == "mail":
        return import_module("retold.mail")
    for module, names in _NAMES_IN.items():
        if name in names:
            value = globals()[name] = getattr(import_module(f"retold.{module}"), name)
            return value
    raise AttributeError(f"module 'retold' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
