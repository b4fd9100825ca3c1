"""The result of `retold.dedup_images`. It can be imported without the `images` extra."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from retold.duplicates.join import Pairs as PairNumbers
from retold.model.arrays import Flags
from retold.pictures.settings import PictureSettings
from retold.results.base import Result
from retold.results.groups import Grouping, Member, Pair, pair_columns
from retold.results.notes import changed_settings, reading_notes
from retold.results.wording import counted, some_of
from retold.writers.tables import Columns

if TYPE_CHECKING:
    from retold.pictures.picture_set import PictureSet
    from retold.pictures.search import Search


@dataclass(frozen=True, slots=True)
class ImageMember(Member):
    """A picture in a group of copies."""

    differences: list[str]
    """How it differs from the one kept: any of mirrored, rotated, cropped, scaled and framed."""
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class ImagePair(Pair):
    """Two copies of a picture. `a` is the better copy, or the input if `b` is a reference."""

    differences: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class ImagePairs(Result[ImagePair]):
    """Every pair of pictures that reaches the threshold."""

    row_type = ImagePair
    noun = "pair"
    duplicates: "ImageDuplicates"
    numbers: PairNumbers

    def __len__(self) -> int:
        return len(self.numbers.a)

    def rows(self, numbers: Sequence[int]) -> Columns:
        pairs = self.numbers.take(np.array(numbers, int))
        words = map(self.duplicates.differences, pairs.a.tolist(), pairs.b.tolist())
        differences = [listed(of_a | of_b) for of_a, of_b in words]
        return {**pair_columns(self.duplicates.ids, pairs), "differences": differences}


@dataclass(frozen=True, eq=False, repr=False)
class ImageDuplicates(Grouping[ImageMember]):
    """The pictures that have copies, group by group, with the one to keep first."""

    row_type = ImageMember
    noun = "picture"
    picture_set: "PictureSet"
    search: "Search"
    settings: PictureSettings

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen = np.array(numbers, int)
        members, keepers = self.groups.members[chosen], self.groups.keepers[chosen]
        sizes = [self.picture_set.pictures[member].size for member in members]
        words = map(self.differences, keepers.tolist(), members.tolist())
        return {
            **super().rows(numbers),
            "differences": [listed(of_member) for _, of_member in words],
            "width": [width for width, _ in sizes],
            "height": [height for _, height in sizes],
        }

    def differences(self, a: int, b: int) -> tuple[set[str], set[str]]:
        """Return the words, such as "cropped", that say how a differs from b, and b from a."""
        from retold.pictures.differences import differences

        if a == b:
            return set(), set()
        rows = self.picture_set.pictures[a].row, self.picture_set.pictures[b].row
        return differences(self.picture_set.features, *rows, self.search.verdicts.affine(a, b))

    @property
    def keep_mask(self) -> Flags:
        """For each input picture that could be read, in order, whether it is kept."""
        # The set has reordered the pictures. This puts the flags back in the order of reading.
        return super().keep_mask[np.argsort(self.picture_set.rows[: self.picture_set.inputs])]

    @cached_property
    def pairs(self) -> ImagePairs:
        """Every pair that reaches the threshold. More than `max_pairs` raise `OutputError`."""
        pairs = self._pairs(self.search.pairs, self.settings.max_pairs)
        return ImagePairs(self, pairs, views=self.views.plain)

    @property
    def notes(self) -> list[str]:
        notes = reading_notes(self.intake)
        if others := self.picture_set.others:
            notes.append(f"Passed over {counted(len(others), 'other file')}: {some_of(others)}.")
        return notes

    def settings_used(self) -> dict[str, Any]:
        return {"threshold": self.settings.threshold, **changed_settings(self.settings)}


def listed(words: set[str]) -> list[str]:
    """Return these words for differences in their usual order."""
    from retold.pictures.differences import WORDS

    return [word for word in WORDS if word in words]
