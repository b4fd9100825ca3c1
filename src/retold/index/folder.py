"""Opens an index's folder, and gives snapshots of its state.

Opening needs neither NumPy nor Numba. Modules that do are imported late, to keep start-up short.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from retold.index.catalogue import CATALOGUE, Catalogue, ListedSegment, Manifest, Row, reading
from retold.index.catalogue_checksum import CHECKSUM_FILE, read_checksum_file
from retold.index.files import FORMAT_VERSION, SectionFile
from retold.index.settings import IndexSettings
from retold.model.errors import DamagedError, InputError

if TYPE_CHECKING:
    from retold.index.segment import Segment
    from retold.index.tokenising import Tokeniser

LOCK = "writer.lock"
KEPT_QUERIES = "query_docs"
"""The subfolder in which the server keeps query documents."""
DISPOSABLE = re.compile(r"[0-9a-f]{16}\.segment|catalogue\.\w+\.part(-journal)?")
"""Names that a writer may delete, unless the catalogue lists them."""


@dataclass(frozen=True)
class OpenSegment:
    """A segment whose file is mapped. Its arrays are read only once `segment` is used."""

    listed: ListedSegment
    file: SectionFile

    @cached_property
    def segment(self) -> "Segment":
        from retold.index.segment import Segment

        return Segment(self.file, self.listed.removed)


@dataclass(frozen=True)
class IndexConfig:
    """An index's settings, with what is slow to derive from them. Snapshots share it."""

    settings: IndexSettings

    @cached_property
    def tokeniser(self) -> "Tokeniser":
        from retold.index.tokenising import Tokeniser

        return Tokeniser(self.settings)


@dataclass(frozen=True)
class Snapshot:
    """The index as one commit left it. Later commits do not disturb it."""

    config: IndexConfig
    manifest: Manifest
    opened: dict[str, OpenSegment]
    """The segments, by the names of their files."""
    checksums: tuple[int, int] = (-1, -1)
    """Those of `Catalogue.checksums`, which identify the commit."""

    @property
    def segments(self) -> "list[Segment]":
        return [opened.segment for opened in self.opened.values()]

    def searched(self, excluded: Sequence[Row]) -> "list[tuple[Segment, list[int]]]":
        """Returns each segment with the numbers of its documents that a search must leave out."""
        return [
            (opened.segment, [row.number for row in excluded if row.segment == name])
            for name, opened in self.opened.items()
        ]

    @property
    def has_old_format(self) -> bool:
        """Whether any segment is of an earlier format, of which only the documents can be read."""
        return any(each.file.version < FORMAT_VERSION for each in self.opened.values())

    @property
    def is_outdated(self) -> bool:
        """Whether it must be rebuilt: for its format, or because words are tokenised otherwise."""
        if self.has_old_format:
            return True
        return bool(self.opened) and self.manifest.probe != self.config.tokeniser.probe


class Folder:
    """An index's folder. It caches the latest snapshot, so that segments are opened only once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._latest: Snapshot | None = None

    def holds_index(self) -> bool:
        """Returns True if there is an index, and False if one could be made here.

        Raises if the folder holds other files, or an index that has lost its catalogue.
        """
        if os.path.exists(self.path / CATALOGUE):  # noqa: PTH110 - unlike Path's, it never raises
            return True
        try:
            names = [child.name for child in self.path.iterdir()]
        except FileNotFoundError:
            return False
        except OSError as error:
            raise InputError(f"{self.path}: cannot be an index: {error.strerror}.") from None
        has_segments = any(name.endswith(".segment") for name in names)
        was_made = read_checksum_file(self.path)[0] > 0 if CHECKSUM_FILE in names else has_segments
        if (self.path / CATALOGUE).exists():
            return True  # a writer has just made it
        if was_made:
            raise DamagedError(self.path / CATALOGUE, "it is missing")
        index_names = (LOCK, CHECKSUM_FILE, KEPT_QUERIES)
        if any(
            name[0] != "." and name not in index_names and not DISPOSABLE.fullmatch(name)
            for name in names
        ):
            raise InputError(
                f"{self.path} is not an index, and holds other files. The index's folder comes "
                "first; for a new index, name a new or empty one."
            )
        return False

    def snapshot(self) -> Snapshot | None:
        """Returns the latest commit, or None if there is no index yet."""
        if not self.holds_index():
            return None
        with reading(self.path) as catalogue:
            return self.snapshot_in(catalogue)

    def snapshot_in(self, catalogue: Catalogue) -> Snapshot:
        """Returns the snapshot that `catalogue` lists, and reuses the segments that are unchanged.

        No writer can commit while `catalogue` is open, so none can delete what it lists.
        """
        latest, checksums = self._latest, catalogue.checksums()
        if (self.path / CHECKSUM_FILE).exists():  # without it, the index can still be rebuilt
            read_checksum_file(self.path)
        earlier = latest.opened if latest else {}
        known = {name: each for name, each in earlier.items() if each.file.is_untouched()}
        if latest is None or latest.checksums != checksums or len(known) < len(earlier):
            same_settings = latest and latest.checksums[1] == checksums[1]
            config = (
                latest.config if latest and same_settings else IndexConfig(catalogue.settings())
            )
            manifest = catalogue.manifest()
            opened = {each.stamp.name: self._open(each, known) for each in manifest.segments}
            latest = self._latest = Snapshot(config, manifest, opened, checksums)
        return latest

    def _open(self, listed: ListedSegment, known: dict[str, OpenSegment]) -> OpenSegment:
        if (opened := known.get(listed.stamp.name)) and opened.listed == listed:
            return opened
        path = self.path / listed.stamp.name
        if not DISPOSABLE.fullmatch(listed.stamp.name):
            raise DamagedError(self.path / CATALOGUE, "it names a file that is no segment")
        try:
            return OpenSegment(listed, SectionFile(self.path, listed.stamp))
        except FileNotFoundError:
            raise DamagedError(path, "it is missing") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
