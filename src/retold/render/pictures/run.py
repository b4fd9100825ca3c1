"""One finished `images` job: its rows, and what there is to say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from retold.duplicates.groups import Groups
from retold.model.arrays import Flags
from retold.pictures.album import Album
from retold.pictures.differences import WORDS, differences
from retold.pictures.search import Search
from retold.pictures.settings import PictureSettings
from retold.readers.intake import Intake
from retold.render.duplicates.tables import GroupTable, PairTable, headline, too_many_pairs
from retold.render.notes import changed_settings, reading_notes
from retold.render.tables import Columns, InBatches, Schema
from retold.render.wording import counted, some_of


def listed(words: set[str]) -> list[str]:
    return [word for word in WORDS if word in words]


@dataclass(frozen=True)
class ImagePairTable(InBatches):
    schema: ClassVar[Schema] = {**PairTable.schema, "differences": list[str]}
    run: "ImagesRun"
    table: PairTable

    def __len__(self) -> int:
        return len(self.table)

    def rows(self, numbers: Sequence[int]) -> Columns:
        a, b, _ = self.table.pairs.take(np.array(numbers, int))
        words = map(self.run.differences, a.tolist(), b.tolist())
        return {**self.table.rows(numbers), "differences": [listed(x | y) for x, y in words]}


@dataclass(frozen=True)
class ImagesRun(InBatches):
    schema: ClassVar[Schema] = {
        **GroupTable.schema,
        "differences": list[str],
        "width": int,
        "height": int,
    }
    album: Album
    search: Search
    groups: Groups
    settings: PictureSettings
    intake: Intake

    def __len__(self) -> int:
        return len(self.groups.members)

    @cached_property
    def ids(self) -> list[str]:
        return [picture.source.id for picture in self.album.pictures]

    @property
    def has_references(self) -> bool:
        return self.album.is_reference is not None

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen = np.array(numbers, int)
        members, keepers = self.groups.members[chosen], self.groups.keepers[chosen]
        sizes = [self.album.pictures[member].size for member in members]
        words = map(self.differences, keepers.tolist(), members.tolist())
        return {
            **GroupTable(self.ids, self.groups).rows(numbers),
            "differences": [listed(of_member) for _, of_member in words],
            "width": [width for width, _ in sizes],
            "height": [height for _, height in sizes],
        }

    def differences(self, a: int, b: int) -> tuple[set[str], set[str]]:
        """The words for each of two copies."""
        if a == b:
            return set(), set()
        rows = self.album.pictures[a].row, self.album.pictures[b].row
        return differences(self.album.features, *rows, self.search.verdicts.affine(a, b))

    @cached_property
    def keep_mask(self) -> Flags:
        keep = np.ones(self.album.inputs, np.bool_)
        keep[self.groups.members[self.groups.dropped]] = False
        return keep[np.argsort(self.album.rows[: self.album.inputs])]

    @cached_property
    def pair_table(self) -> ImagePairTable:
        pairs = self.search.pairs(self.settings.max_pairs)
        if pairs is None:
            raise too_many_pairs(self.settings.max_pairs, self.groups, "picture")
        return ImagePairTable(self, PairTable(self.ids, pairs))

    def html(self) -> str:
        from retold.render.pictures.gallery import gallery

        return gallery(self)

    def headline(self) -> str:
        is_reference = self.album.is_reference
        references = None if is_reference is None else int(is_reference.sum())
        return headline(self.groups, self.album.inputs, references, "picture")

    def notes(self) -> list[str]:
        notes = reading_notes(self.intake)
        if others := self.album.others:
            notes.append(f"Passed over {counted(len(others), 'other file')}: {some_of(others)}.")
        return notes

    def settings_used(self) -> dict[str, Any]:
        return {"threshold": self.settings.threshold, **changed_settings(self.settings)}
