"""Binary search inside kernels."""

from retold.model.arrays import Integers
from retold.runtime.kernel import inner_kernel


@inner_kernel
def lower_bound(ascending: Integers, value: int) -> int:
    """The index of the first item that is at least `value`, or the length if there is none."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low
