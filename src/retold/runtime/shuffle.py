"""Sends rows from the tasks of one stage to those of the next, like the shuffle in MapReduce.

A sender stores its rows in its part, sorted by destination and with their bounds. A receiver reads
its range from each sender's part.
"""

from collections.abc import Sequence

import numpy as np

from retold.model.arrays import Int64s, Integers, Records, bounds_of, concatenated
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace


def sent(name: str, rows: Records, destinations: Integers, count: int) -> Contents:
    """Entries for the sender's part, which send each row to one of `count` destinations.

    Rows with the same destination keep their order.
    """
    # The narrowest type is quickest: NumPy radix-sorts numbers of up to 16 bits.
    order = np.argsort(destinations.astype(np.min_scalar_type(count)), kind="stable")
    return in_order(name, rows.take(order, 0), bounds_of(np.bincount(destinations, None, count)))


def in_order(name: str, rows: Records, bounds: Int64s) -> Contents:
    """Like `sent`, for sorted rows: destination d gets those from `bounds[d]` to `bounds[d +
    1]`."""
    return {name: rows, f"{name} bounds": bounds}


def received_by_sender(
    work: Workspace, senders: Sequence[str], name: str, destinations: range
) -> list[Records]:
    """The rows that were sent to a range of destinations, as one array for each sender."""
    by_sender = []
    for part in map(work.__getitem__, senders):
        bounds = part.rows(f"{name} bounds", destinations.start, destinations.stop + 1)
        by_sender.append(part.rows(name, bounds[0], bounds[-1]))
    return by_sender


def received(work: Workspace, senders: Sequence[str], name: str, destination: int) -> Records:
    """The rows that were sent to one destination, in the order of the senders."""
    return concatenated(
        received_by_sender(work, senders, name, range(destination, destination + 1))
    )


def row_counts(work: Workspace, senders: Sequence[str], name: str) -> Int64s:
    """For each destination, how many rows the senders have sent it in all."""
    return np.diff(sum(work[sender][f"{name} bounds"] for sender in senders))
