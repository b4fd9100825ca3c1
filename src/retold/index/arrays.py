"""The sections of a file as arrays, trusted or not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retold.index.files import SectionFile

# Checking takes about a millisecond for each megabyte, once.
_ALWAYS_CHECKED_BYTES = 4_000_000


def mapped(file: SectionFile, name: str) -> NDArray[Any]:
    """A large section is not checked first, so any of its values may be wrong."""
    if file.sections[name].size <= _ALWAYS_CHECKED_BYTES:
        file.check(name)
    return np.frombuffer(file.view(name), file.sections[name].dtype)


def trusted(file: SectionFile, name: str) -> NDArray[Any]:
    """A checked copy, which kernels may use to index other arrays."""
    file.check(name)
    return np.frombuffer(file.view(name), file.sections[name].dtype).copy()
