"""The HTML report on spam campaigns.

People pass the report on, so it names no recipient and has no link that works.
"""

import re
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from retold.complaints.campaigns import Summary
from retold.complaints.greetings import GreetedNames
from retold.complaints.masking import MASK
from retold.complaints.subjects import SubjectNames
from retold.readers.mail.addresses import LINK, with_addresses_replaced
from retold.render.pages import PLAIN, render
from retold.results.mail import Campaigns
from retold.results.wording import printable, shortened

_MOST_CAMPAIGNS, _MOST_VALUES, _MOST_VARIANTS = 2000, 6, 3
_MOST_WORDS, _LONGEST_VARIANT = 350, 60
_MOST_CHARACTERS = 30 * _MOST_WORDS
_BINS = 90
_MASK_AS_WORD = "_recipient_"
_PATH = re.compile(r"(\w\.[a-zA-Z]{2,20})[/?][!-~]+")
_CODE = re.compile(r"(?<![\w+/])(?=[\w+/]{0,40}\d)[A-Za-z0-9+/]{16,}=*")
# Scripts without spaces differ character by character.
_WORD = re.compile(r"\s*(?:[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff]{1,80})")

_Cleaner = Callable[[str], str]


class Piece(NamedTuple):
    """A stretch of a campaign's typical message."""

    text: str
    variants: list[str]
    """What other messages have instead. Empty if they all agree."""
    unlisted: int = 0
    """How many further variants there are."""


def campaigns_page(result: Campaigns, path: Path) -> str:
    shown, others = result.summaries[:_MOST_CAMPAIGNS], result.summaries[_MOST_CAMPAIGNS:]
    unlisted = [*result.smaller_times, *(time for each in others for time in _times(each))]
    times = [*unlisted, *(time for each in shown for time in _times(each))]
    # A few forged dates must not squeeze all others into one bar.
    start, end = np.quantile(times or [0], [0.01, 0.99], method="nearest").tolist()
    span = max(end - start, _BINS)

    def bars(moments: list[int]) -> list[tuple[int, int]]:
        """Count the times in each bin of the timeline. Outliers go to the first or last bin."""
        places = Counter(min(max((time - start) * _BINS // span, 0), _BINS - 1) for time in moments)
        return sorted(places.items())

    style = "%Y-%m-%d" if span > 4 * 86_400 else "%Y-%m-%d %H:%M"
    data = {
        "bins": _BINS,
        "ticks": [_formatted_time(start + span * n // 2, style) for n in range(3)],
        "all": bars(times),
        "unlisted": bars(unlisted),
        "campaigns": [{**_card(each), "bars": bars(_times(each))} for each in shown],
    }
    return render("campaigns.html", run=result, data=data, complaints=len(times))


def cleaner_for(summary: Summary) -> _Cleaner:
    """Return what makes a campaign's subjects and texts safe to show."""
    greeted = GreetedNames(
        (summary.members[number].subject or "", text[:_MOST_CHARACTERS])
        for number, text in summary.texts.items()
    )
    in_subjects = SubjectNames(summary)
    return cache(lambda text: in_subjects.masked(anonymised(text, greeted)))


def _card(summary: Summary) -> dict[str, Any]:
    clean = cleaner_for(summary)
    return {
        "number": summary.number,
        "size": len(summary.members),
        "title": _title(summary, clean),
        "first": _formatted_time(summary.first.time),
        "last": _formatted_time(summary.last.time),
        "lists": _lists(summary, clean),
        "typical": summary.typical,
        "compared": len(summary.texts) - 1,
        "pieces": _pieces(summary, clean),
    }


def _formatted_time(time: int, style: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(time, UTC).strftime(style)


def anonymised(text: str, names: GreetedNames | None = None) -> str:
    """Remove what could identify a recipient: links' paths, addresses' names and long codes.

    All addresses are treated so, whoever the headers say that the recipient is. Names in the text's
    greetings are masked, and so are `names`.
    """
    text = LINK.sub(_cut_to_host, text.replace(MASK, _MASK_AS_WORD))
    text = with_addresses_replaced(
        text, lambda address: "…@" + _defanged(re.split("@|%40", address)[-1])
    )
    text = _CODE.sub("…", _PATH.sub(r"\1/…", text)).replace(_MASK_AS_WORD, MASK)
    return (names or GreetedNames()).masked(text)


def _cut_to_host(link: re.Match[str]) -> str:
    return _defanged(link[1]) + "/…" * (link.end() > link.end(1) + 1)


def _defanged(host: str) -> str:
    return host.replace(".", "[.]")


def _times(summary: Summary) -> list[int]:
    return [facts.time for facts in summary.members.values()]


def _title(summary: Summary, clean: _Cleaner) -> str:
    subjects = summary.counts("subject").most_common(1)
    return shortened(printable(clean(subjects[0][0])), 100) if subjects else "(no subject)"


def _lists(summary: Summary, clean: _Cleaner) -> dict[str, tuple[list[tuple[str, int]], int]]:
    """For each heading, return the most common values with their counts, and how many are left."""
    members = summary.members.values()
    counts = {
        "Source addresses": summary.counts("source_ip"),
        "Senders": Counter(
            MASK if f.sender_is_recipient else f.sender for f in members if f.sender
        ),
        "Link domains": Counter(map(_defanged, summary.counts("link_domains").elements())),
        "Subjects": Counter(map(clean, summary.counts("subject").elements())),
    }
    return {
        heading: (
            [
                (shortened(printable(value), 100), n)
                for value, n in counter.most_common(_MOST_VALUES)
            ],
            max(len(counter) - _MOST_VALUES, 0),
        )
        for heading, counter in counts.items()
        if counter
    }


def _pieces(summary: Summary, clean: _Cleaner) -> list[Piece]:
    """Split the start of the typical message into pieces, where other messages differ from it.

    Each other message in the campaign's sample is compared with it word by word.
    """
    texts = (summary.texts[summary.typical], *summary.texts.values())
    shown, *others = (
        _WORD.findall(clean(text[:_MOST_CHARACTERS])) for text in dict.fromkeys(texts)
    )
    is_cut, shown = len(shown) > _MOST_WORDS, shown[:_MOST_WORDS]
    matcher = SequenceMatcher(None, b=[word.strip() for word in shown], autojunk=True)
    variants: list[list[str]] = [[] for _ in shown]
    varies = [False] * len(shown)
    for other in others if shown else ():
        matcher.set_seq1([word.strip() for word in other[: _MOST_WORDS + 50]])
        for kind, start, end, first, stop in matcher.get_opcodes():
            if kind != "equal" and not (is_cut and stop == len(shown)):
                if first == stop:  # an insertion is shown with the word beside it
                    if first:
                        first, start = first - 1, start - 1
                    else:
                        stop, end = 1, end + 1
                varies[first:stop] = [True] * (stop - first)
                variants[first].append(" ".join("".join(other[start:end]).split()) or "nothing")
    pieces = []
    for _, run in groupby(range(len(shown)), varies.__getitem__):
        places = list(run)
        counts = Counter(shortened(v, _LONGEST_VARIANT) for n in places for v in variants[n])
        text = re.sub(r"\n\s*\n\s*", "\n\n", "".join(shown[n] for n in places))
        listed = [variant for variant, _ in counts.most_common(_MOST_VARIANTS)]
        pieces.append(Piece(text, listed, len(counts) - len(listed)))
    return pieces + [Piece(" …", [])] * is_cut


VIEWS = PLAIN._replace(files={".html": campaigns_page})
