"""The HTML report on a whole class, for the teacher."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from retold.model.spans import union
from retold.render.metadata import described
from retold.render.pages import PLAIN, render
from retold.results.submissions import CheckedClass, problems_of
from retold.results.wording import short_names

_CONTEXT = 600
"""How many characters of a source are included on each side of a match."""


def class_page(result: CheckedClass, _: Path) -> str:
    return render("submissions/class.html", run=result, data=class_data(result))


def class_data(result: CheckedClass) -> dict[str, Any]:
    """Return the data that `assets/submissions/model.js` loads."""
    accounts = result.accounts
    names = short_names([account.hand_in.id for account in accounts])
    submissions = [
        {
            "id": account.hand_in.id,
            "name": name,
            "text": account.hand_in.text,
            "files": account.hand_in.files,
            "problems": problems_of(account),
            "runs": account.runs,
            "matches": [(m.partner, *m.offsets, *m.partner_offsets) for m in account.matches],
        }
        for account, name in zip(accounts, names, strict=True)
    ]
    return {
        "submissions": submissions,
        "sources": _sources(result),
        "common": result.common,
        "setAside": result.set_aside,
    }


def _sources(result: CheckedClass) -> dict[int, Any]:
    """Describe each matched source, by number, with only the parts of its text around matches."""
    matches = (match for account in result.accounts for match in account.matches)
    places = [
        (m.partner, *m.partner_offsets) for m in matches if not result.is_classmate(m.partner)
    ]
    numbers, starts, ends = np.array(places, np.int64).reshape(-1, 3).T
    parts = defaultdict(list)
    for n, start, end in np.transpose(
        union(numbers, (starts - _CONTEXT).clip(0), ends + _CONTEXT)
    ).tolist():
        parts[n].append((start, result.document(n).text[start:end]))
    documents = list(map(result.document, parts))
    return {
        n: {
            "id": each.id,
            "name": name,
            "nameForStudents": result.names_for_students[n],
            "about": described(each.metadata),
            "length": len(each.text),
            "parts": parts[n],
        }
        for n, each, name in zip(
            parts, documents, short_names([each.id for each in documents]), strict=True
        )
    }


VIEWS = PLAIN._replace(files={".html": class_page})
