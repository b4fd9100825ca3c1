import json

import pytest
from mails import arf, mail, mbox
from playwright.sync_api import expect

import retold
from retold.complaints.greetings import GreetedNames
from retold.render.campaigns import anonymised

HOSTILE = "<img src=x onerror=alert(1)>"


def test_the_commands(command, place, prose, tmp_path):
    text = prose(30)
    files = {"a.eml": arf(mail(text)), "bad.eml": b"junk", "b.eml": mail(f"{text} more")}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    added = command("mail", "add", place, *files)
    assert (added.stdout, added.returncode) == ("a.eml => 1\nb.eml => 2\n", 1)
    assert "bad.eml: not a mail message" in added.stderr
    piped = command("mail", "add", place, "-", "-o", "-", input=mail("other").decode())
    assert json.loads(piped.stdout) == {
        "id": "-",
        "number": 3,
        "campaign": 2,
        "similarity": None,
        "is_new": True,
    }
    classic = command("mail", "similar", place, 2, 3, "--classic").stdout
    assert classic == "2 / 2 == 100.0000\n2 / 1 == 98.0392\n3 / 3 == 100.0000\n"
    assert json.loads(command("mail", "similar", place).stdout)["b"] == "b.eml"
    assert (
        json.loads(command("mail", "find", place, "--source-ip", "192.0.2.1").stdout)["id"]
        == "a.eml"
    )
    command("mail", "campaigns", place, "-o", "campaigns.csv")
    assert (tmp_path / "campaigns.csv").read_text().splitlines()[1].endswith(",1; 2")
    preview = command("mail", "expire", place, "--older-than", "0s", "--dry-run")
    assert "3 complaints of 3 would be removed" in preview.stderr
    assert "3 complaints removed" in command("mail", "expire", place, "--older-than", "0s").stderr


@pytest.mark.parametrize("path", ["inbox/bad.mbox", "inbox", "-"])
def test_adding_fails_if_no_message_can_be_read(command, tmp_path, path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/bad.mbox").write_bytes(data := mbox(b"junk\n", b"more junk\n"))
    added = command("mail", "add", "store", path, input=data.decode())
    assert (added.stdout, added.returncode) == ("", 1)
    assert "No document could be read" in added.stderr
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("job", [("add", "store"), ("read",)])
def test_a_named_mbox_fails_only_if_all_its_messages_are_malformed(command, tmp_path, job):
    (tmp_path / "bad.mbox").write_bytes(mbox(b"junk\n", b"more junk\n"))
    (tmp_path / "mixed.mbox").write_bytes(mbox(b"junk\n", mail("text")))
    assert command("mail", *job, "mixed.mbox").returncode == 0
    both = command("mail", *job, "bad.mbox", "mixed.mbox")
    assert both.returncode == 1
    assert "mixed.mbox:2" in both.stdout
    assert "Error: bad.mbox:1: not a mail message" in both.stderr


def test_one_readable_message_is_enough_even_if_it_is_known(store):
    with pytest.raises(retold.InputError, match="No document could be read"):
        store.add([b"junk", b"more junk"])
    assert len(store.add([])) == 0
    assert [store.add([b"junk", mail("text")])[0].is_new for _ in range(2)] == [True, False]


def test_the_report_shows_what_varies_and_no_recipient(browser, tmp_path, prose):
    opening, ending, store = prose(40), prose(40), retold.mail.open_store(tmp_path / "store")
    for name, colour in (("kestrel", "red"), ("heron", "green"), ("plover", "red")):
        address = f"{name}@example.com"
        text = f"Dear {name} {opening} {colour} {ending} {HOSTILE} bittern@example.org"
        link = f"http://shop.example/token-42?to={name}%40example.com a.example/u?token-42"
        link += f" http://{name}.shop.example/token-42"
        store.add(
            mail(
                f"{text} {link}",
                address,
                From=f"b-{name}=example.com@example.net",
                Subject=f"{name}, {HOSTILE}",
            )
        )
    store.campaigns().write(report := tmp_path / "report.html")
    source = report.read_text().lower().replace("http://www.w3.org/2000/svg", "")
    assert not [
        s for s in ("kestrel", "heron", "plover", "bittern", "token-42", "http:") if s in source
    ]
    page = browser.new_page()
    page.goto(report.as_uri())
    expect(page.locator(".about mark")).to_have_text("red")
    expect(page.locator(".about small")).to_have_text("green")
    expect(page.locator(".about p")).to_contain_text(f"{HOSTILE} …@example[.]org shop[.]example/…")
    assert page.locator("img, a[href]").count() == 0
    assert page.locator("#rows .bars path").get_attribute("d")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Dear John Smith,\nPay now, John.", "Dear *,\nPay now, *."),
        ("Dear Mr. O'Neil: pay", "Dear Mr. *: pay"),
        ("Dear [recipient] Smith, pay", "Dear *, pay"),
        ("Logo\nhi john!", "Logo\nhi *!"),
        ("Hello Ann we have news", "Hello * we have news"),
        ("Sehr geehrte Frau Müller,", "Sehr geehrte Frau *,"),
        ("Ann, your parcel", "*, your parcel"),
        ("Your parcel waits, Ann!", "Your parcel waits, *!"),
        ("山田 太郎 様", "* 様"),
        ("Dear Anna van den Berg,", "Dear *,"),
        ("Dear Won So,", "Dear *,"),
        ("Dear Customer Tunde Okafor, pay", "Dear Customer *, pay"),
        ("Dear Tunde and team,", "Dear * and team,"),
        ("Attn: Tunde Okafor", "Attn: *"),
        ("Congratulations Tunde you have won", "Congratulations * you have won"),
        ("Hi, Tunde!", "Hi, *!"),
        ("Tunde, last chance", "*, last chance"),
        ("Tunde, Your Parcel Waits", "*, Your Parcel Waits"),
        ("Last chance, Tunde!", "Last chance, *!"),
        ("Tunde,\nPay now.", "*,\nPay now."),
        ("JOHN, SAVE NOW", "*, SAVE NOW"),
        ("Dear Acme Customer, pay", "Dear Acme Customer, pay"),
        ("Welcome to Acme!", "Welcome to Acme!"),
        ("Hi, great news!", "Hi, great news!"),
        ("Hi, we have news for you.", "Hi, we have news for you."),
    ],
)
def test_a_greeted_name_is_masked(text, shown):
    assert anonymised(text) == shown.replace("*", "[recipient]")


@pytest.mark.parametrize(
    "text",
    [
        "FORTUNE 500 COMPANY HIRING, AT HOME REPS.",
        "Beautiful Custom Websites, $399 Complete!",
        "Beautiful, high-end, custom websites",
        "Real Doctors, Real Science, Real Results",
        "Attn: PROTECT YOUR COMPUTER, NOW",
        "Attn: Buying ink online is the way to go!",
        "Hi, Low price inkjet cartridges",
        "Hey look at this, it is cheap",
        "Dear Homeowner,",
        "Dear Computer User 42,",
        "Dear Computer User ab12,",
        "Hi Job Seeker,",
        "Actually, this is common.",
    ],
)
def test_ordinary_words_are_not_masked(text):
    assert anonymised(text) == text


@pytest.mark.parametrize(
    ("pattern", "names", "shown"),
    [
        ("{}, Save Big", ["Tunde", "Ngozi"], "*, Save Big"),
        ("Hi Lucky {}!", ["Tunde", "Ngozi", "Femi"], "Hi Lucky *!"),
        ("Dear {} Okafor,", ["Tunde", "Ngozi"], "Dear *,"),
        ("Dear {},", ["Tunde", "Tunde", "Tunde"], "Dear *,"),
    ],
)
def test_a_campaign_shows_which_words_are_names(pattern, names, shown):
    texts = [pattern.format(name) for name in names]
    greeted = GreetedNames([text] for text in texts)
    assert {anonymised(text, greeted) for text in texts} == {shown.replace("*", "[recipient]")}


def test_the_report_has_no_name_that_the_headers_lack(tmp_path, prose):
    text, store = prose(60), retold.mail.open_store(tmp_path / "store")
    for name in ("John Smith", "Maria Lopez"):
        store.add(mail(f"Dear {name},\n{text}", "redacted@example.com", Subject=f"For {name}"))
    store.campaigns().write(report := tmp_path / "report.html")
    assert not [name for name in ("John", "Smith", "Maria", "Lopez") if name in report.read_text()]


def test_an_insertion_after_the_first_word_is_shown_with_that_word_alone(tmp_path, prose):
    text, store = prose(60), retold.mail.open_store(tmp_path / "store")
    store.add([mail(f"Buy {text}"), mail(f"Buy {text}"), mail(f"Buy quickly {text}")])
    store.campaigns().write(report := tmp_path / "report.html")
    assert '["Buy quickly"]' in report.read_text()
