"""Names are masked, and the ordinary words that are spelled like them are not."""

import pytest
from mails import mail

import retold
from retold.complaints.greetings import GreetedNames
from retold.complaints.masking import masked
from retold.render.campaigns import anonymised
from retold.render.terminal import show_campaigns

WILL, BILL = "Will May <wm@example.com>", "Bill <bill@example.com>"


@pytest.mark.parametrize(
    ("recipient", "text"),
    [
        (WILL, "Will you come in May? May we call? You will pay by 5 May, or May 6."),
        (WILL, "You Will Love This. YOU MAY HAVE WON"),
        (BILL, "Your Bill Is Ready. Pay the bill. Bill me later."),
        ("Will Price <will.price@example.com>", "Best Price! Price: $5. The price will rise."),
        ('"Price, Will" <wp@example.com>', "LOWEST PRICE EVER. Will you call?"),
        ("<will.price@example.com>", "Half Price Sale"),
        ("Sales <shop@example.com>", "Sales are up. Summer Sales in our shop"),
        ("Mark Baker <mb@example.com>", "Mark the date: a baker will mark it."),
        ("Sales Team <sales@example.com>", "Dear Sales Team, Sales are up for the team."),
        ("Valued Customer <vc@example.com>", "Dear Valued Customer, every customer is valued."),
        ("Accounts Payable <ap@example.com>", "Accounts are payable. See accounts payable."),
        ("Marketing Department <marketing@example.com>", "Email Marketing for any department"),
        ("<free.money@example.com>", "Free shipping, and your money back"),
    ],
)
def test_a_recipient_masks_no_ordinary_word(recipient, text):
    assert masked(text, [recipient]) == text


@pytest.mark.parametrize(
    ("recipient", "text", "stored"),
    [
        (WILL, "Dear Will May, you will pay", "Dear * *, you will pay"),
        (WILL, "For WILL MAY, will may and May, Will", "For * *, * * and *, *"),
        (WILL, "Your Will J. May account", "Your * J. * account"),
        (WILL, "Mr. May, we told Will.", "Mr. *, we told *."),
        (BILL, "hi bill", "hi *"),
        (BILL, "bill, pay the bill", "*, pay the bill"),
        (BILL, "Last chance, bill!", "Last chance, *!"),
        (BILL, "Bill has won. A Prize For BILL", "* has won. A Prize For *"),
        (BILL, "bounce-bill-12@list.example", "bounce-*-12@list.example"),
        (BILL, "bill-7.shop.example", "*-7.shop.example"),
        ("Dr Will Price <wp@example.com>", "Will won. Call for Price", "* won. Call for *"),
        (
            "<heron@example.com>",
            "Dear heron we have a gift for Heron",
            "Dear * we have a gift for *",
        ),
        ("<heron@example.com>", "heron, feed the heron", "*, feed the heron"),
        (BILL, "user: bill", "user: *"),
        (BILL, "http://shop.example/bill?u=bill", "http://shop.example/*?u=*"),
        ("Tunde Money <tm@example.com>", "tunde money saves money", "* * saves money"),
        ("Tunde Money <tm@example.com>", "Dear Mr Money, your tunde", "Dear Mr *, your *"),
    ],
)
def test_a_recipient_is_masked_where_a_word_names_them(recipient, text, stored):
    assert masked(text, [recipient]) == stored.replace("*", "[recipient]")


def test_a_recipients_name_does_not_part_a_copy_from_its_campaign(store):
    text = "Will you pay Your Bill in May? May we ask the accounts office to call you?"
    recipients = ("a@example.com", WILL, BILL, "Accounts <accounts@example.com>")
    assert [row.similarity for row in store.add(mail(text, to) for to in recipients)][1:] == [1] * 3


def test_a_greeted_name_masks_no_ordinary_word_in_other_copies():
    texts = [f"Dear {name},\nWill you pay in May?" for name in ("Will May", "Tunde Okafor")]
    greeted = GreetedNames([text] for text in texts)
    shown = {anonymised(text, greeted) for text in texts}
    assert shown == {"Dear [recipient],\nWill you pay in May?"}


@pytest.fixture
def shown(tmp_path, prose, capsys):
    """Returns the report and the terminal's table for one campaign with these subjects."""

    def show(*subjects, text=""):
        store, text = retold.mail.open_store(tmp_path / "store"), f"{prose(40)} {text}"
        store.add(mail(f"{text} {n}", Subject=subject) for n, subject in enumerate(subjects))
        store.campaigns().write(report := tmp_path / "report.html")
        show_campaigns(store.campaigns())
        return report.read_text(), capsys.readouterr().out

    return show


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        ("Invoice for Tunde Okafor", "Invoice for *"),
        ("Tunde Okafor has a parcel", "* has a parcel"),
        ("A Parcel For Tunde Baker", "A Parcel For *"),
        ("INVOICE FOR TUNDE OKAFOR", "INVOICE FOR *"),
        ("invoice for tunde okafor", "invoice for *"),
        ("Re: Siobhán O'Rourke's parcel", "Re: *'s parcel"),
        ("Счёт для Тунде", "* для *"),
        ("A parcel for Rose Baker", "A parcel for *"),
        ("A parcel for Maria", "A parcel for *"),
        ("Don't Miss The Best Price On Monday", "Don't Miss The Best Price On Monday"),
        ("Your Zorblex account is limited", "Your Zorblex account is limited"),
        ("Best Long Distance rates", "Best Long Distance rates"),
        ("Lose 12 lbs on the Chinese diet", "Lose 12 lbs on the Chinese diet"),
        ("Your Bill is due in May", "Your Bill is due in May"),
        ("Download code 8403ZmSX2", "Download code 8403ZmSX2"),
        ("You'll get a free DVD", "You'll get a free DVD"),
    ],
)
def test_a_single_subject_shows_its_words_and_no_name(shown, subject, title):
    report, table = shown(subject)
    title = title.replace("*", "[name]")
    assert title in table
    assert not title.isascii() or title.replace("'", r"\u0027") in report.replace("'", r"\u0027")


@pytest.mark.parametrize("copies", [1, 2])
def test_a_name_in_few_subjects_is_masked_in_the_text_too(shown, copies):
    subjects = ["Zorblex offer"] * 20 + ["Zorblex offer for Okafor"] * copies
    report, _ = shown(*subjects, text="as Okafor asked")
    assert "Okafor" not in report
    assert "Zorblex offer for [name]" in report


def test_a_linked_site_is_no_name(shown):
    assert "Zorblex sale" in shown("Zorblex sale", text="http://www.zorblex.example/")[1]
