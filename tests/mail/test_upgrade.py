"""A store that the release of version 1 wrote from `messages.mbox`, with its misreadings.

It put 1 and 2 apart for their fillers, 3 and 4 together for their wrapper, and 5 alone.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mails import html, mail

from retold.complaints import upgrade
from retold.mail import open_store

SAMPLE = Path(__file__).parent / "misread_by_version_1"
GROUPS = {1: [1, 7], 2: [2], 3: [3, 4], 4: [5], 5: [6]}
TEXT = "Your parcel is waiting at the depot and will go back to its sender on Friday"


def answers(store):
    campaigns = sorted(store.campaigns(), key=lambda each: each.campaign)
    return (
        {each.campaign: each.numbers for each in campaigns},
        sorted(campaigns[2].link_domains),
        [(pair.a_number, pair.b_number) for pair in store.similar()],
        [[pair.b_number for pair in store.similar(number)] for number in (2, 3, 4)],
        [row.number for row in store.find(TEXT)],
    )


CORRECTED = (
    GROUPS,
    ["bank.example", "shop.example"],
    [(1, 2), (1, 7), (2, 7), (3, 5)],
    [[1, 7], [5], []],
    [1, 2, 7],
)


def version(store):
    with store._backend.transaction() as opened:
        return opened.version()


def test_it_gives_corrected_answers_before_and_after_the_first_add(restored):
    store = restored(SAMPLE)
    assert (answers(store), version(store)) == (CORRECTED, 1)
    assert [row.number for row in store.add(SAMPLE / "messages.mbox")] == [*range(1, 8)]
    assert (answers(store), version(store)) == (CORRECTED, 2)


def test_arrivals_join_its_campaigns(restored):
    arrivals = [
        mail(TEXT, Message_ID="new"),
        mail("https://shop.example/sale", Message_ID="new"),
        html(f'<img src="https://cdn.example/a.png">{TEXT[::-1]}', Message_ID="new"),
        mail("https://other.example/sale"),
    ]
    rows = restored(SAMPLE).add(arrivals)
    assert [(row.number, row.campaign) for row in rows] == [(8, 1), (9, 3), (10, 5), (11, 6)]


def test_an_upgrade_that_is_cut_short_is_taken_up(restored, monkeypatch, place, request):
    store, plainly = restored(SAMPLE), upgrade._reindex_campaign

    def cut_short(opened, campaign, *rest):
        if campaign == 3:
            raise KeyboardInterrupt
        plainly(opened, campaign, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(upgrade, "_reindex_campaign", cut_short)
        with pytest.raises(KeyboardInterrupt):
            store.add(SAMPLE / "messages.mbox")
    assert answers(store) == CORRECTED
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: open_store(place).add(SAMPLE / "messages.mbox"), range(3)))
    assert answers(store) == CORRECTED
    assert store.expire("0s") == 7
    if place.startswith("redis"):
        assert request.getfixturevalue("client").keys() == [b"retold:store"]


def test_it_expires_as_it_is(restored):
    store = restored(SAMPLE)
    assert (store.expire("0s"), len(store.campaigns()), version(store)) == (7, 0, 1)
