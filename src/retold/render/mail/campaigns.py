"""Campaigns as rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from retold.complaints.campaigns import Summary
from retold.complaints.settings import StoreSettings
from retold.readers.intake import Intake
from retold.render.tables import Columns, ColumnTable, InBatches, Schema
from retold.render.wording import counted

LISTS = {
    "source_ips": "source_ip",
    "senders": "sender",
    "link_domains": "link_domains",
    "subjects": "subject",
}


@dataclass(frozen=True)
class CampaignTable(InBatches):
    schema: ClassVar[Schema] = {
        "campaign": int,
        "size": int,
        "first_seen": str,
        "last_seen": str,
        **dict.fromkeys(LISTS, list[str]),
        "typical": str,
        "text": str,
        "numbers": list[int],
    }
    summaries: list[Summary]
    settings: StoreSettings
    min_size: int
    intake: Intake = field(default_factory=Intake)

    @staticmethod
    def of(found: list[Summary], settings: StoreSettings, min_size: int) -> "CampaignTable":
        return CampaignTable(sorted(found, key=lambda own: -len(own.members)), settings, min_size)

    def __len__(self) -> int:
        return len(self.summaries)

    def rows(self, numbers: Sequence[int]) -> Columns:
        rows = [_row(self.summaries[number]) for number in numbers]
        return {name: [row[n] for row in rows] for n, name in enumerate(self.schema)}

    def html(self) -> str:
        from retold.render.mail.page import campaigns_page

        return campaigns_page(self)

    def show(self) -> None:
        from retold.render.terminal import show_table

        schema = {"campaign": int, "size": int, "last_seen": str, "senders": int, "subject": str}
        rows = [
            (
                s.number,
                len(s.members),
                s.last.date[:10],
                len(s.counts("sender")),
                s.members[s.typical].subject,
            )
            for s in self.summaries
        ]
        show_table(
            ColumnTable(schema, {k: [row[n] for row in rows] for n, k in enumerate(schema)}), 30
        )

    def headline(self) -> str:
        sizes = [len(summary.members) for summary in self.summaries]
        return (
            f"{counted(len(sizes), 'campaign')} of {counted(sum(sizes), 'complaint')}; "
            f"{sum(size > 1 for size in sizes):,} with more than one"
        )

    def notes(self) -> list[str]:
        return []

    def settings_used(self) -> dict[str, Any]:
        settings = self.settings
        return {"threshold": settings.threshold, "ngram": settings.ngram, "min_size": self.min_size}


def _row(summary: Summary) -> tuple[Any, ...]:
    lists = ([value for value, _ in summary.counts(name).most_common()] for name in LISTS.values())
    typical = summary.members[summary.typical].id, summary.texts[summary.typical]
    seen = summary.first.date, summary.last.date
    return summary.number, len(summary.members), *seen, *lists, *typical, list(summary.members)
