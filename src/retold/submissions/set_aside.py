"""Takes out of the accounts what the teacher has unticked on the class's page.

`accountOf` in `render/assets/submissions/model.js` shows the same on that page as boxes change.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from retold.model.errors import InputError
from retold.submissions.accounts import Account, Run
from retold.submissions.common import Common


class SetAside(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What does not count, as the class's page saves it."""

    common: list[str] = []
    """The texts of passages that most of the class shares."""
    matches: list[tuple[str, str]] = []
    """Pairs of a submission's id and a partner, which is "source ID" or "classmate ID"."""


def read_set_aside(path: str) -> SetAside:
    try:
        return msgspec.json.decode(Path(path).read_bytes(), type=SetAside)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError):
        raise InputError(f"{path} is not a file that the class's page has saved.") from None


def without_set_aside(
    accounts: Sequence[Account],
    common: Sequence[Common],
    aside: SetAside,
    id_of: Callable[[int], str],
) -> list[Account]:
    """Return the accounts without what is set aside. `id_of` gives a partner's id.

    Raise if something that is set aside is not found, since it might then go on counting.
    """
    numbers = {each.text: n for n, each in enumerate(common)}
    missing = [f"“{text[:60]}”" for text in aside.common if text not in numbers]
    ignored = {numbers[text] for text in aside.common if text in numbers}
    pending, amended = set(aside.matches), []
    for account in accounts:
        dropped = set()
        for n in {match.partner for match in account.matches} if pending else ():
            kind = "classmate" if n < len(accounts) else "source"
            if (pair := (account.hand_in.id, f"{kind} {id_of(n)}")) in pending:
                pending.remove(pair)
                dropped.add(n)
        runs = [_amended(run, ignored, dropped) for run in account.runs]
        left = {n for run in runs for n in run.partners}
        matches = [match for match in account.matches if match.partner in left]
        amended.append(replace(account, runs=runs, matches=matches))
    if missing := missing + [f"{name}, {partner}" for name, partner in sorted(pending)]:
        raise InputError(
            f"Cannot set aside what this check has not found: {missing[0]}. "
            "Give the same files and options as for the page that saved it."
        )
    return amended


def _amended(run: Run, ignored: set[int], dropped: set[int]) -> Run:
    if run.common in ignored:
        return run._replace(kind="ignored", partners=(), common=-1)
    partners = tuple(n for n in run.partners if n not in dropped)
    return run._replace(
        kind="own" if run.partners and not partners else run.kind, partners=partners
    )
