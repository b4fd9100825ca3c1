"""Tells from their paths which files belong to the same student."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from retold.readers.archives import is_archive

GroupBy = Literal["file", "folder"]

_MOODLE = re.compile(r"(?:^|/)(?P<name>[^/]+?)_(?P<number>\d+)_assignsubmission_")
_CANVAS = re.compile(
    r"(?:^|/)(?P<name>[^\W\d_][^/_]*)_(?:(?i:late)_)?(?P<number>\d+)_(?:\d{3,}_|(?:text|link)\.html)"
)
_MOSTLY = 0.8
_MOST_FILES_OF_ONE = 10
"""An archive with more files is taken for a whole class's, unless grouping is by folder."""


def owners_of(
    places: Sequence[str], roots: Sequence[str], group_by: GroupBy | None
) -> list[str | None]:
    """Returns for each file the id of its submission, or None if it is a submission by itself.

    `roots` are the paths that the user has named.
    """
    paths = [place.replace(os.sep, "/") for place in places]
    if group_by == "file":
        return [None] * len(paths)
    owners = _by_folder(paths, [root.replace(os.sep, "/") for root in roots], group_by == "folder")
    students = _students(paths)
    namesakes = Counter(name for name, _ in set(filter(None, students)))
    for n, student in enumerate(students):
        if student:
            owners[n] = student[0] if namesakes[student[0]] == 1 else "{} ({})".format(*student)
    return owners


def names_a_student(path: str) -> bool:
    """Whether the path looks like one in a download from Moodle or Canvas."""
    return bool(_MOODLE.search(path := path.replace(os.sep, "/")) or _CANVAS.search(path))


def _students(paths: list[str]) -> list[tuple[str, str] | None]:
    """Returns the student's name and number that Moodle or Canvas gave each file, or None."""
    moodle, canvas = (
        [
            (found["name"], found["number"]) if (found := pattern.search(path)) else None
            for path in paths
        ]
        for pattern in (_MOODLE, _CANVAS)
    )
    # A name such as essay_2024_001_final.docx fits Canvas's pattern too. So the pattern counts only
    # if most files fit it, and each number belongs to one name.
    distinct = set(filter(None, canvas))
    names, numbers = ({student[n] for student in distinct} for n in (0, 1))
    is_canvas = len(numbers) == len(distinct) > 1 and len(names) > len(distinct) / 2
    is_canvas &= len(paths) * _MOSTLY <= len(paths) - canvas.count(None) + 1
    return [x or (y if is_canvas else None) for x, y in zip(moodle, canvas, strict=True)]


def _by_folder(paths: list[str], roots: list[str], any_folder: bool) -> list[str | None]:
    """Returns for each file the student's folder or archive that holds it, or None.

    With `any_folder`, that is whatever lies directly below the class's folder. Without it, only an
    archive counts.
    """
    owners: list[str | None] = [None] * len(paths)
    for root in roots or [""]:
        inside = [
            n for n, path in enumerate(paths) if root in ("", ".") or path.startswith(f"{root}/")
        ]
        folders = [paths[n].split("/")[:-1] for n in inside]
        depth = len(os.path.commonprefix(folders))  # noqa: RUF071 - it compares whole steps
        # If several paths were named, one that directly holds files belongs to one student.
        is_one_student = len(roots) > 1 and any(len(steps) == depth for steps in folders)
        for n, steps in zip(inside, folders, strict=True):
            archives = [
                place + 1
                for place, step in enumerate(steps)
                if is_archive(step) and (is_one_student or place >= depth)
            ]
            if is_one_student and any_folder:
                owners[n] = root
            elif ends := [depth + 1] * (len(steps) > depth) if any_folder else archives[-1:]:
                owners[n] = "/".join(steps[: ends[0]])
    sizes = Counter(owners)
    return [owner if any_folder or sizes[owner] <= _MOST_FILES_OF_ONE else None for owner in owners]
