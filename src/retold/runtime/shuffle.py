"""Sends rows from the tasks of one stage to those of the next."""

from collections.abc import Sequence

import numpy as np

from retold.model.arrays import Int64s, Integers, Records, bounds_of, concatenated
from retold.runtime.parts import Contents
from retold.runtime.workspace import Workspace


def sent(name: str, rows: Records, destinations: Integers, count: int) -> Contents:
    """For the sender's part. Rows with the same one of `count` destinations keep their order."""
    # NumPy sorts 16-bit numbers by counting.
    order = np.argsort(destinations.astype(np.min_scalar_type(count)), kind="stable")
    return in_order(name, rows.take(order, 0), bounds_of(np.bincount(destinations, None, count)))


def in_order(name: str, rows: Records, bounds: Int64s) -> Contents:
    """As `sent`, where destination d gets the rows from `bounds[d]` to `bounds[d + 1]`."""
    return {name: rows, f"{name} bounds": bounds}


def received_apart(
    work: Workspace, senders: Sequence[str], name: str, destinations: range
) -> list[Records]:
    """By sender."""
    shares = []
    for part in map(work.__getitem__, senders):
        bounds = part.rows(f"{name} bounds", destinations.start, destinations.stop + 1)
        shares.append(part.rows(name, bounds[0], bounds[-1]))
    return shares


def received(work: Workspace, senders: Sequence[str], name: str, destination: int) -> Records:
    return concatenated(received_apart(work, senders, name, range(destination, destination + 1)))


def row_counts(work: Workspace, senders: Sequence[str], name: str) -> Int64s:
    """By destination."""
    return np.diff(sum(work[sender][f"{name} bounds"] for sender in senders))
