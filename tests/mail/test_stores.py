"""One suite for both kinds of store."""

import csv
import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from mails import arf, mail, mbox
from prose import Prose

import retold
from retold.complaints import matching
from retold.complaints.masking import masked
from retold.mail import open_store


def dice(x, y):
    x, y = (
        {tuple(w[n : n + 6]) for n in range(max(len(w) - 5, 1))} for w in (x.split(), y.split())
    )
    return 2 * len(x & y) / (len(x) + len(y))


def days_ago(days):
    return formatdate(time.time() - days * 86_400)


def received(days):
    return f"from a.example by desk.example; {days_ago(days)}"


@pytest.mark.parametrize(("seed", "threshold"), [(0, 0.6), (1, 0.3), (2, 0.9), (3, 0.03)])
def test_scores_and_campaigns_are_those_of_plain_python(place, seed, threshold, monkeypatch):
    monkeypatch.setattr(matching, "_SHORT_POSTINGS", 3)
    prose, texts = Prose(seed), []
    footers, rng = [prose(40), prose(10), ""], prose.random
    for _ in range(120):
        words = rng.choice(texts).split() if texts and rng.random() < 0.6 else None
        text = (
            " ".join(words[rng.randrange(len(words) // 2) :])
            if words
            else prose(rng.randint(4, 60))
        )
        texts.append(
            f"{prose.reworded(text + ' bo be', 0.02)} {'' if words else rng.choice(footers)}"
        )
    texts = [text.replace("l", "c") for text in texts]  # l and i are compared as one
    store, firsts, expected = open_store(place, threshold=threshold), [], []
    for text in texts:
        scores = [dice(text, first) for first in firsts]
        best = max(scores, default=0)
        firsts += [text] * (best < threshold)
        expected.append((len(firsts), None) if best < threshold else (scores.index(best) + 1, best))
    messages = [mail(text, Message_ID=n) for n, text in enumerate(texts)]
    added = [*store.add(messages[:100]), *(store.add(message)[0] for message in messages[100:])]
    assert [(row.campaign, row.similarity) for row in added] == expected

    scores = {
        (a + 1, b + 1): dice(texts[a], texts[b]) for a, b in itertools.permutations(range(120), 2)
    }
    for least in (threshold, 0.45):
        pairs = {pair: score for pair, score in scores.items() if score >= least}
        asked = store.similar(range(1, 121), threshold=least)
        assert {(row.a_number, row.b_number): row.similarity for row in asked} == pairs
        listed = {
            (row.a_number, row.b_number): row.similarity for row in store.similar(threshold=least)
        }
        assert listed == {(a, b): score for (a, b), score in pairs.items() if a < b}


VARIANTS = {
    "recipient": (
        mail(
            "Dear Kestrel Marsh, we hold a prize for kmarsh@example.com today",
            "Kestrel Marsh <kmarsh@example.com>",
        ),
        mail("Dear heron7, we hold a prize for heron7@example.org today", "heron7@example.org"),
    ),
    "a name that is a word": (
        mail("Dear Will, you will like it", "Will <w1@example.com>"),
        mail("Dear 山田太郎, you will like it", "山田 太郎 <y1@example.com>"),
    ),
    "tokens": (
        mail("Your code a8f3k29x is at http://a1.shop.example/u?id=17 order 8839201 now"),
        mail("Your code 77bq0z1m is at https://zz.shop.example/v/99 order 1120394 now"),
    ),
    "look-alikes": (mail("Viagra online now"), mail("V1аgrа οn\u200bｌíne NOW")),
    "spelled out": (mail("Get viagra today"), mail("Get V.I.A.G.R.A today")),
    "one word": (mail("Hello!"), mail("<p>hello</p>", content_type="text/html")),
    "Japanese": (
        mail("お得なお知らせをお見逃しなくhttp://example.jp/1今だけ無料"),
        mail("お得なお知らせをお見逃しなくhttp://example.jp/2今だけ無料"),
    ),
}


@pytest.mark.parametrize("messages", VARIANTS.values(), ids=VARIANTS)
def test_variation_is_undone(store, messages):
    assert store.add(messages)[1].similarity == 1


def test_reports_without_text_match_nothing(store):
    assert [row.campaign for row in store.add([arf(mail("REDACTED")), arf(mail(""))])] == [1, 2]
    assert len(store.similar()) == len(store.similar(1)) == 0
    assert [campaign.text for campaign in store.campaigns()] == ["", ""]


def test_the_same_bytes_are_the_same_complaint(store, tmp_path):
    first, second = mail("one\nFrom here"), mail("two")
    (path := tmp_path / "all.mbox").write_bytes(mbox(second, first))
    rows = [*store.add([first, first]), *store.add(path)]
    assert [(row.number, row.is_new) for row in rows] == [
        (1, True),
        (1, False),
        (2, True),
        (1, False),
    ]
    assert len(store) == 2


def test_find(store, prose):
    text, phrase = prose(80), "one two three four five six seven"
    store.add(
        [
            arf(mail(f"{text} {phrase}"), ip="192.0.2.1"),
            arf(
                mail(f"{text} write to desk@example.org", From="x@other.example"), ip="2001:db8::1"
            ),
            arf(mail(f"{prose(30)} ONE two, three four five six seven"), ip="192.0.2.9"),
            mail("one two three four five six; two three four five six seven"),
        ]
    )

    def numbers(*phrase, **options):
        return [row.number for row in store.find(*phrase, **options)]

    assert numbers(phrase) == [1, 3]
    assert numbers("six seven") == [1, 3, 4]
    assert numbers("write to desk@example.org") == numbers("desk@example.org") == [2]
    assert numbers("write to other@example.org") == numbers("write 18005550199") == []
    assert numbers(source_ip="2001:DB8:0::1") == numbers(sender="@Other.example") == [2]
    assert numbers(phrase, source_ip="192.0.2.8/30", sender="offers@example.net") == [3]
    assert numbers(prose(9)) == numbers("ix seve") == []


def test_a_campaign_sums_up_its_messages(store, prose):
    text = f"{prose(60)} http://www.shop.example/x"
    messages = [
        mail(f"{prose(9)} {text}", Subject="Other"),
        mail(text),
        mail(text, From="b@example.net"),
    ]
    dates = [f"0{day} Jan 2024 12:00 +0100" for day in (2, 1, 3)]
    store.add([mail(prose(20)), *(arf(m, Date=d) for m, d in zip(messages, dates, strict=True))])
    [campaign] = store.campaigns(min_size=2)
    assert (campaign.campaign, campaign.size, campaign.numbers, campaign.text) == (
        2,
        3,
        [2, 3, 4],
        text,
    )
    assert (campaign.first_seen, campaign.last_seen) == (
        "2024-01-01T11:00:00Z",
        "2024-01-03T11:00:00Z",
    )
    assert (campaign.source_ips, campaign.link_domains) == (["192.0.2.1"], ["shop.example"])
    assert (campaign.subjects, campaign.senders[1]) == (["An offer", "Other"], "b@example.net")
    assert store.campaigns().to_arrow()["size"].to_pylist() == [3, 1]


def test_numbers_outlast_expiry(store, prose):
    lasting, passing = prose(400), prose(400)
    old = [mail(text, Received=received(40)) for text in (lasting, passing)]
    recent = mail(lasting + " more", Received=received(5))
    store.add([*old, recent, mail("a wrong clock", Received=received(-999))])
    assert (store.expire("30d"), store.expire("30d"), len(store)) == (2, 0, 2)
    assert [row.number for row in store.find(lasting[:99].rpartition(" ")[0])] == [3]
    assert [(row.number, row.campaign) for row in store.add(old)] == [(5, 1), (6, 4)]
    with pytest.raises(retold.InputError, match="no message 1"):
        store.similar(1)
    assert (store.expire("0s"), len(store.campaigns()), len(store.similar())) == (4, 0, 0)


def test_the_time_of_arrival_decides_expiry(store):
    def below(top, message):
        return f"Received: {top}\n".encode() + message

    staying = [
        mail("a", Date=days_ago(400)),
        mail("b", Date=days_ago(400), Received=received(1)),
        below(received(1), mail("c", Received=received(400))),
        below("by desk.example", mail("d", Received=received(400))),
        arf(mail("e", Date=days_ago(400), Received=received(400))),
    ]
    going = [mail("f", Date=days_ago(days), Received=received(40)) for days in (0, -400)]
    store.add(staying + going)
    assert store.expire("30d") == 2
    assert [campaign.text for campaign in store.campaigns()] == list("abcde")


def test_workers_at_once_agree_on_campaigns(place, prose):
    texts = [prose(40) for _ in range(15)]

    def work(worker):
        with open_store(place) as store:
            return [store.add([mail(t, Message_ID=worker), mail(t)])[0].campaign for t in texts]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [list(range(1, 16))] * 4
    assert len(open_store(place)) == 15 * 5


@pytest.mark.parametrize("own_words", [1, 70], ids=["one campaign", "one footer"])
def test_an_arrival_is_compared_with_few(store, prose, monkeypatch, own_words):
    shared, scored, plainly = prose(70), [], matching._scored
    store.add([mail(f"{prose(own_words)} {shared}", Message_ID=n) for n in range(300)])
    monkeypatch.setattr(matching, "_scored", lambda *a: scored.append(len(a[2])) or plainly(*a))
    store.add(mail(f"{prose(own_words)} {shared}"))
    assert scored[0] <= 2 * matching._SHORT_POSTINGS


def test_refusals(store, place):
    with pytest.raises(retold.InputError, match="no store yet"):
        store.expire("1d")
    store.add([mail("the same", Message_ID=n) for n in range(5)])
    with pytest.raises(retold.OutputError, match="over 9 pairs"):
        store.similar(max_pairs=9)
    with pytest.raises(retold.SettingsError, match="made with ngram = 6"):
        open_store(place, ngram=4).add(mail("x"))
    for wrong in (lambda: store.expire("30"), store.find, lambda: store.similar(threshold=60)):
        with pytest.raises(retold.SettingsError):
            wrong()


def test_real_spam(data, tmp_path):
    folder, store = data("mail"), open_store(tmp_path)
    store.add([folder / name for name in ("spam", "spam_2", "easy_ham_sample")], strict=True)
    found = {frozenset((pair.a, pair.b)) for pair in store.similar()}
    rows = csv.DictReader(
        (folder / "spam.pairs-dice-0.6.tsv").read_text().splitlines(), delimiter="\t"
    )
    known = {
        frozenset(str(folder / row[s]) for s in "ab") for row in rows if float(row["dice"]) >= 0.7
    }
    assert len(known & found) >= 0.95 * len(known)
    assert not [pair for pair in found if sum("easy_ham" in name for name in pair) == 1]


def test_a_mailbox_named_after_a_site_masks_no_domain():
    assert masked("xvju at shop.com", ["<xvju.com@example.net>"]) == "[recipient] at shop.com"
