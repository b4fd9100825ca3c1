"""`retold.check`: compares a class's submissions with their sources and with each other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from retold.api import jobs
from retold.api.models import model_for
from retold.api.references import compared_sets
from retold.classic.pair import preset_with_limits, text_defaults
from retold.model.document import Document
from retold.model.problems import Message, Option, advice
from retold.options.given import Options
from retold.options.keywords import takes
from retold.passages.corpus import read_corpus
from retold.passages.pipeline import find_passages
from retold.passages.settings import AlignSettings
from retold.passages.table import Passages
from retold.readers.collection import Collection, Documents
from retold.readers.document import Reading, ReadSettings
from retold.readers.intake import Intake
from retold.render.submissions.page import VIEWS
from retold.render.submissions.student import student_pages
from retold.results.notes import changed_settings, reading_notes
from retold.results.submissions import CheckedClass
from retold.results.wording import counted, shortened
from retold.runtime.job import Job
from retold.submissions.accounts import accounts_of
from retold.submissions.common import Common
from retold.submissions.hand_ins import HandIn, hand_ins_of
from retold.submissions.set_aside import SetAside, read_set_aside, without_set_aside
from retold.text.settings import TextSettings

if TYPE_CHECKING:
    from retold.options import typed

_MOST_NOTED, _NOTED_CHARACTERS = 3, 70


@takes(jobs.CHECK)
def check(submissions: Collection, **options: Unpack[typed.Check]) -> CheckedClass:
    """Check students' work for text that matches the sources or a classmate's work.

    Returns a `CheckedClass`, with a `Submission` row for each student. Quoted text is counted apart
    from reused text.

    Args:
        submissions: The class's work: files, folders, a download from Moodle or Canvas, or texts.

    Raises:
        RetoldError: An option is wrong, or a source cannot be read.
    """
    given = Options(options, jobs.CHECK)
    reading = given.settings(ReadSettings)
    inputs, references, shared = compared_sets(
        submissions, given["against"], reading, given["against_field"]
    )
    given.refuse_unused_reading(inputs, references)
    if references and shared:  # the class's folder may lie among the sources
        references = references.without(shared)
    aside = read_set_aside(given["set_aside"]) if given["set_aside"] else SetAside()
    return check_readings(
        inputs.skipping_unreadable().readings(), inputs.named_paths(), references, given, aside
    )


def check_readings(
    readings: Iterable[Reading],
    roots: Sequence[str],
    references: Documents | None,
    given: Options,
    aside: SetAside,
) -> CheckedClass:
    """Do the work of `check` on files that are being read. The server calls this for uploads.

    `roots` are the paths that the user named, and `references` are the sources.
    """
    reading, intake = given.settings(ReadSettings), Intake()
    settings = AlignSettings(preset=given["preset"], min_words=given["min_words"])
    text = given.settings(TextSettings, **text_defaults(settings))
    preset = preset_with_limits(settings, model_for(given, settings.preset))
    handed_in = Intake(warns_of_skips=False)
    hand_ins = hand_ins_of(readings, roots, given["group_by"], handed_in)
    texts = Documents([Document(each.id, each.text) for each in hand_ins], "submissions", reading)
    ignored = Documents(given.values.get("ignore", []), "ignore", reading)

    def passages(against: Documents | None, intake: Intake) -> Passages:
        job, rules = Job.in_memory(given.workers()), settings.word_rules(text)
        corpus = read_corpus(job, [texts, against, ignored], rules, preset.unit, None, intake)
        return find_passages(job, corpus, preset, settings)

    in_sources = passages(references, intake) if references else None
    in_class = passages(None, Intake() if references else intake)
    accounts, common = accounts_of(hand_ins, in_class, in_sources, preset.min_words)
    corpus = (in_class if in_sources is None else in_sources).corpus
    accounts = without_set_aside(accounts, common, aside, lambda n: corpus.document(n).id)
    used: dict[str, Any] = {
        "preset": settings.preset,
        "min_words": preset.min_words,
        **changed_settings(text),
    }
    used |= {"against": counted(len(corpus.references), "document")} if corpus.references else {}
    used |= {"ignore": counted(len(corpus.templates), "document")} if corpus.templates else {}
    if count := len(aside.common) + len(aside.matches):
        used["set_aside"] = counted(count, "item")
    counting = [each for each in common if each.text not in aside.common]
    remarks = [*map(_common_text_note, counting[:_MOST_NOTED]), *_folder_notes(hand_ins, given)]
    return CheckedClass(
        accounts,
        common,
        aside,
        corpus.document,
        used,
        student_pages,
        reading_notes(Intake(intake.skipped, handed_in.decoded + intake.decoded, intake.notices)),
        intake=Intake(
            handed_in.skipped + intake.skipped,
            handed_in.decoded + intake.decoded,
            handed_in.notices + intake.notices,
        ),
        remarks=remarks,
        views=VIEWS,
    )


def _common_text_note(common: Common) -> str:
    """Point out text that many submissions share, since it may be the assignment itself."""
    opening = shortened(" ".join(common.text.split()), _NOTED_CHARACTERS)
    step = advice(" If it is the assignment's own text, give that as ", Option("ignore"), ".")
    return Message(f"{common.submissions:,} submissions share “{opening}”, and it counts.", step)


def _folder_notes(hand_ins: list[HandIn], given: Options) -> list[str]:
    """Suggest `group_by` if the files look as if each student has a folder."""
    folders = {Path(each.id).parent for each in hand_ins}
    if given["group_by"] or not 1 < len(folders) < len(hand_ins):
        return []
    step = advice(" If each student has a folder, give ", Option("group_by", "folder"), ".")
    return [Message("Each file was taken as a submission of its own.", step)]
