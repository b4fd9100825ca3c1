"""Campaigns on a terminal."""

from dataclasses import dataclass

from retold.render.terminal import show_table
from retold.results.base import Listing
from retold.results.mail import Campaigns

_MOST_CAMPAIGNS = 30


@dataclass(frozen=True)
class _Line:
    campaign: int
    size: int
    last_seen: str
    senders: int
    subject: str


def show_campaigns(result: Campaigns) -> None:
    lines = [
        (
            s.number,
            len(s.members),
            s.last.date[:10],
            len(s.counts("sender")),
            s.members[s.typical].subject,
        )
        for s in result.summaries
    ]
    show_table(Listing(_Line, lines, "campaign", views=result.views), _MOST_CAMPAIGNS)
