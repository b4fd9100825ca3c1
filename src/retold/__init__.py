"""Find reused text: which passages were copied, quoted or reworded from where,
and which documents are near-duplicates.

Only the names in `__all__` are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from retold.errors import InputError, OutputError, RetoldError, SettingsError
from retold.version import __version__ as __version__

if TYPE_CHECKING:
    from retold.api.align import align
    from retold.api.alignment import Alignment, Passage
    from retold.api.dedup import dedup
    from retold.api.duplicates import Duplicates, Member, Pair, Pairs
    from retold.api.read import read
    from retold.api.signatures import minhash
    from retold.readers.document import Document

__all__ = [
    "Alignment",
    "Document",
    "Duplicates",
    "InputError",
    "Member",
    "OutputError",
    "Pair",
    "Pairs",
    "Passage",
    "RetoldError",
    "SettingsError",
    "align",
    "dedup",
    "minhash",
    "read",
]

# Loaded on first use, so that `retold --help` does not wait for Numba and Arrow.
_MODULE_OF = {
    "Alignment": "retold.api.alignment",
    "Document": "retold.readers.document",
    "Duplicates": "retold.api.duplicates",
    "Member": "retold.api.duplicates",
    "Pair": "retold.api.duplicates",
    "Pairs": "retold.api.duplicates",
    "Passage": "retold.api.alignment",
    "align": "retold.api.align",
    "dedup": "retold.api.dedup",
    "minhash": "retold.api.signatures",
    "read": "retold.api.read",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'retold' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
