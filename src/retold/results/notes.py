"""Builds the notes that all jobs give about their inputs and settings."""

from collections.abc import Sequence
from typing import Any

import msgspec

from retold.model.problems import Message, Option, advice
from retold.readers.intake import Intake
from retold.results.wording import counted, shortened, some_of
from retold.text.settings import TextSettings

_MOST_NOTICES = 5
_LONGEST_DATE = 40


def reading_notes(
    intake: Intake, wordless: Sequence[str] = (), settings: TextSettings | None = None
) -> list[str]:
    """Describe what was skipped, guessed or read in part, and the documents without words."""
    notes: list[str] = []
    if skipped := [entry.place for entry in intake.skipped]:
        note = f"Skipped {counted(len(skipped), 'unreadable input')}: {some_of(skipped)}."
        notes.append(Message(note, advice(" ", Option("strict", True), " makes that an error.")))
    if decoded := [f"{entry.place} ({entry.encoding})" for entry in intake.decoded]:
        note = f"Guessed the encoding of {counted(len(decoded), 'file')} not in Unicode: "
        notes.append(
            Message(note, some_of(decoded), ".", advice(" ", Option("encoding"), " sets it."))
        )
    notes += map(str, intake.notices[:_MOST_NOTICES])
    if (rest := len(intake.notices) - _MOST_NOTICES) > 0:
        notes.append(f"Such remarks apply to {counted(rest, 'more file')}; see the HTML report.")
    if wordless:
        where = " after a start tag" if settings and settings.start_tags else ""
        notes.append(
            f"No words{where} in {counted(len(wordless), 'document')}: {some_of(wordless)}."
        )
    return notes


def date_notes(
    unsettled: Sequence[tuple[str, str]],
    unreadable: Sequence[tuple[str, str]],
    vague: Sequence[tuple[str, str]],
) -> list[str]:
    """Describe the dates that leave the documents' order in doubt. All are pairs of id and date."""

    def named(documents: Sequence[tuple[str, str]]) -> list[str]:
        return [f"{name} ({shortened(date, _LONGEST_DATE)})" for name, date in documents]

    notes = []
    if unsettled:
        notes.append(
            "The dates do not settle whether the day or the month comes first, and the order "
            f"depends on it. It is a guess that {' is earlier than '.join(named(unsettled))}. "
            "Write the dates as YYYY-MM-DD."
        )
    if unreadable:
        notes.append(
            f"Cannot read the date of {counted(len(unreadable), 'document')}: "
            f"{some_of(named(unreadable))}. The undated come last. Write dates as YYYY-MM-DD."
        )
    if vague:
        notes.append(
            f"Cannot read more than the year in the date of {counted(len(vague), 'document')}, and "
            f"the order depends on the rest: {some_of(named(vague))}. Write dates as YYYY-MM-DD."
        )
    return notes


def changed_settings(*records: msgspec.Struct) -> dict[str, Any]:
    """Return the options in these settings that are not at their defaults."""
    changed = {}
    for settings in records:
        defaults = msgspec.to_builtins(type(settings)())
        for name, value in msgspec.to_builtins(settings).items():
            if value != defaults[name]:
                is_word_list = name in ("stop_words", "lemmas")
                changed[name] = counted(len(value), "word") if is_word_list else value
    return changed


def try_one_of(steps: Sequence[Sequence[object]]) -> str:
    """Join suggestions as "Try A, or B." Each of `steps` is the parts of a `Message`."""
    parts = [part for step in steps for part in (", or ", *step)]
    return Message(advice("Try ", *parts[1:], "."))
