"""Ends the process at once, after the few clean-ups that must not be skipped."""

import os
from collections.abc import Callable
from typing import NoReturn

clean_ups: list[Callable[[], object]] = []


def exit_at_once(status: int) -> NoReturn:
    try:
        for clean_up in clean_ups:
            clean_up()
    finally:
        os._exit(status)
