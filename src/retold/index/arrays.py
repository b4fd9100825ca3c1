"""The sections of a file as arrays: checked whole, or verified range by range as they are read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retold.index.files import CHECKSUMS, SectionFile
from retold.model.arrays import Integers
from retold.model.errors import DamagedError
from retold.model.problems import Command, Message
from retold.store.checksums import Guard, verify_ranges


def checked(file: SectionFile, name: str) -> NDArray[Any]:
    """Checking takes about a millisecond for each megabyte."""
    file.check(name)
    return _array(file, name)


def trusted(file: SectionFile, name: str) -> NDArray[Any]:
    """A checked copy, which kernels may use to index other arrays."""
    return checked(file, name).copy()


class Tables:
    """The sections of a file that are too large to check for one query."""

    def __init__(self, file: SectionFile) -> None:
        self.file = file
        self.guard = Guard.of(file.before(CHECKSUMS), file.view(CHECKSUMS))

    def mapped(self, name: str) -> NDArray[Any]:
        """Any of its values may be wrong, until its range has been verified."""
        return _array(self.file, name)

    def verify(self, mapped: NDArray[Any], starts: Integers, stops: Integers) -> None:
        verify_ranges(self.guard, mapped, starts, stops)
        self.refuse_damage()

    def refuse_damage(self) -> None:
        """For after a kernel that verifies what it reads."""
        if not self.guard.is_whole():
            problem = "a table does not match its checksum"
            raise DamagedError(self.file.path, problem, Message("Run ", Command("index rebuild")))


def _array(file: SectionFile, name: str) -> NDArray[Any]:
    return np.frombuffer(file.view(name), file.sections[name].dtype)
