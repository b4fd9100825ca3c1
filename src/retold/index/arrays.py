"""Reads the sections of a segment's file as arrays, and checks them against their checksums.

A small section is checked whole. A large one is verified range by range, as a query reads it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retold.index.files import CHECKSUMS, SectionFile
from retold.model.arrays import Integers
from retold.model.errors import DamagedError
from retold.model.problems import Command, Message
from retold.store.checksums import Guard, verify_ranges


def checked(file: SectionFile, name: str) -> NDArray[Any]:
    """Checks a whole section, and returns it mapped. That takes about a millisecond a megabyte."""
    file.check(name)
    return _array(file, name)


def checked_copy(file: SectionFile, name: str) -> NDArray[Any]:
    """Checks a whole section, and returns a copy that no later change to the file can affect.

    Kernels may therefore use its values to index other arrays.
    """
    return checked(file, name).copy()


class Tables:
    """The sections of a file that are too large to check for one query."""

    def __init__(self, file: SectionFile) -> None:
        self.file = file
        self.guard = Guard.of(file.before(CHECKSUMS), file.view(CHECKSUMS))

    def mapped(self, name: str) -> NDArray[Any]:
        """Returns a section unchecked. Any value may be wrong until its range has been verified."""
        return _array(self.file, name)

    def verify(self, mapped: NDArray[Any], starts: Integers, stops: Integers) -> None:
        """Raises `DamagedError` unless these ranges of a mapped section match their checksums."""
        verify_ranges(self.guard, mapped, starts, stops)
        self.refuse_damage()

    def refuse_damage(self) -> None:
        """Raises `DamagedError` if any block has failed. Call it after a kernel that verifies."""
        if not self.guard.is_intact():
            problem = "a table does not match its checksum"
            raise DamagedError(self.file.path, problem, Message("Run ", Command("index rebuild")))


def _array(file: SectionFile, name: str) -> NDArray[Any]:
    return np.frombuffer(file.view(name), file.sections[name].dtype)
