"""Find reused text: copied, quoted or reworded passages, and near-duplicate documents.

Start with `align` for passages, `dedup` for whole documents, `compare` for two texts, or `Index` to
search a corpus many times. Only the names in `__all__` are public.
"""

from importlib import import_module
from typing import Any

from retold.version import __version__ as __version__

# Loaded on first use, so that `retold --help` does not wait for Numba.
# `make reference` writes the same names into `__init__.pyi`, for type checkers.
_NAMES_IN = {
    "api.align": ["align"],
    "results.alignment": ["Alignment", "Overmatch", "Passage"],
    "api.check": ["check"],
    "results.submissions": ["CheckedClass", "SourceShare", "Submission"],
    "api.compare": ["compare"],
    "results.comparison": ["Comparison", "Match"],
    "api.dedup": ["dedup"],
    "api.decontaminate": ["decontaminate"],
    "results.leaks": ["BenchmarkItem", "Leak", "Leaks"],
    "api.trim": ["trim"],
    "results.trimming": ["Cut", "Trimming"],
    "api.editions": ["EditionProject", "link_editions"],
    "api.images": ["dedup_images"],
    "api.index": ["Index"],
    "api.read": ["read"],
    "api.signatures": ["minhash"],
    "api.trace": ["trace"],
    "classic.clouds": ["CloudMatch", "ShingleCloud", "shingle_cloud"],
    "classic.regions": ["Intersection", "Region", "regions"],
    "classic.tiles": ["Tile", "Tiling", "highlight", "tile"],
    "model.document": ["Document"],
    "model.errors": ["InputError", "OutputError", "RetoldError", "SettingsError"],
    "results.base": ["Listing"],
    "results.duplicates": ["Duplicates"],
    "results.editions": ["Decision", "EditionLinks", "Link", "Proposal"],
    "results.groups": ["Member", "Pair", "Pairs"],
    "results.index": ["Addition", "Entry"],
    "results.pictures": ["ImageDuplicates", "ImageMember", "ImagePair"],
    "results.reprints": ["Copying", "Printing", "Reprints"],
    "web.review": ["review_editions"],
    "web.server": ["serve"],
}
__all__ = sorted(["mail", *(name for names in _NAMES_IN.values() for name in names)])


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
