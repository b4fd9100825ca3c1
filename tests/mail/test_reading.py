import base64
import gzip
import json
import random
import re
from pathlib import Path

import pytest
from mails import arf, mail, mbox, multipart, part, report

import retold
from retold.mail import read

SPAM = mail("Cheap pills for all")
HEADER = SPAM.partition(b"\n\n")[0]
XARF_3 = {
    "Report": {
        "SourceIp": "192.0.2.1",
        "Samples": [
            {
                "ContentType": "message/rfc822",
                "Base64Encoded": True,
                "Payload": base64.b64encode(SPAM).decode(),
            }
        ],
    }
}
REPORTS = {
    "plain": (arf(SPAM), "arf"),
    "line ends of Windows": (arf(SPAM).replace(b"\n", b"\r\n"), "arf"),
    "saved as UTF-16": (arf(SPAM).decode().encode("utf-16"), "arf"),
    "byte-order mark": (b"\xef\xbb\xbf\n" + arf(SPAM), "arf"),
    "quoted envelope": (arf(b">From x Mon Jan 1 00:00:00 2024\n" + SPAM), "arf"),
    "base64": (report(part("message/rfc822", SPAM, True), in_base64=True), "arf"),
    "attached": (report(part("application/octet-stream; name=a.EML", SPAM, True)), "arf"),
    "as text": (report(part("text/plain", SPAM)), "arf"),
    "comment": (arf(SPAM, ip="(relay) [::ffff:192.0.2.1] (mail.example.net)"), "arf"),
    "xarf": (
        report(part("application/json", json.dumps(XARF_3), True), ip="", kind="xarf"),
        "xarf",
    ),
    "hotmail": (
        multipart(
            "mixed", part("message/rfc822", SPAM), Subject="complaint about message from 192.0.2.1"
        ),
        "hotmail",
    ),
}


@pytest.mark.parametrize(("data", "kind"), REPORTS.values(), ids=REPORTS)
def test_the_reported_message_is_found(data, kind):
    [found] = read(data)
    assert (found.kind, found.source_ip, found.sender) == (kind, "192.0.2.1", "offers@example.net")
    assert (found.subject, found.text) == ("An offer", "Cheap pills for all")


@pytest.mark.parametrize(
    "enclosed",
    [
        [part("text/rfc822-headers", HEADER)],
        [part("text/rfc822-header", SPAM)],
        [part("message/rfc822", HEADER)],
        [part("message/rfc822", mail("REDACTED"))],
        [part("message/rfc822", "REDACTED")],
        [],
    ],
)
def test_a_report_without_a_body_has_no_text(enclosed):
    [found] = read(report(*enclosed, ip="192.0.2.xxx"))
    assert (found.kind, found.text, found.source_ip) == ("arf", "", None)


def test_every_real_report(data):
    def words(text):
        return " ".join(re.findall(r"\w+", text.lower()))

    folder = data("mail")
    found = {Path(complaint.id).name: complaint for complaint in read(folder / "arf", strict=True)}
    rows = list(map(json.loads, (folder / "arf.expected.jsonl").read_text("utf-8").splitlines()))
    assert len(rows) == len(found) > 50
    for row in rows:
        complaint, fields = found[row["file"]], ["kind", "feedback_type", "source_ip", "subject"]
        assert [getattr(complaint, name) for name in fields] == [row[name] for name in fields]
        assert bool(complaint.text) == row["has_body"]
        assert words(row["body_words"] or "") in words(complaint.text)
        assert not row.get("boilerplate") or words(row["boilerplate"]) not in words(complaint.text)


@pytest.mark.parametrize(
    "markup",
    [
        "bu<!-- a > b -->y n<x></x>o&#119;",
        'buy <span style="DISPLAY: none !important">pad <b>ding</b></span>now',
        "buy <font color=#FFFFFE>padding</font>now",
        '<body bgcolor=black text=white>buy <font color="#000">padding</font>now',
        "<style>.a{font-size:0} @media print{.b{display:none}}</style>"
        "buy <i class=a>x</i><i class=b>now",
        '<div style="font-size:0">x<span style="font-size:14px">buy now</span></div>',
        "<title>x</title><script>if (a<b) c()</script><p hidden>x<p>buy now",
        "<font color=white>buy now",
        "<style>/* c */ .aB{display:none} .aB{color:red}</style><i class=aB>x</i>buy now",
        "<style>p b{background:#003}</style><p><b style=color:#fff>buy</b> now",
        "buy <img alt='a > b'><i style='color:rgba(0,0,0,0)'>x</i>now",
        "<!--#unclosed>buy now",
    ],
)
def test_only_what_a_reader_sees_is_text(markup):
    assert read(mail(markup, content_type="text/html"))[0].text == "buy now"


def test_of_alternatives_the_one_shown_counts_unless_it_is_a_stub(prose):
    def text(plain, markup):
        parts = part("text/plain", plain), part("text/html", markup)
        return read(multipart("alternative", *parts))[0].text

    long = prose(30)
    assert text(prose(40), long) == text(long, "<a href=x>View online</a>") == long


@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [
        ("お得なお知らせ", "iso2022_jp", "iso-2022-jp"),
        ("お得な①お知らせ", "cp932", "Shift_JIS"),
        ("“Grüße”", "cp1252", "iso-8859-1"),
        ("Grüße", "utf-8", "no-such-charset"),
        ("Grüße", "utf-8", "us-ascii"),
        ("plain", "ascii", "rot13"),
    ],
)
def test_charsets(text, encoding, named):
    data = text.encode(encoding)
    subject = f"=?{named}?B?{base64.b64encode(data).decode()}?="
    [found] = read(mail(data, content_type=f"text/plain; charset={named}", Subject=subject))
    assert found.text == found.subject == text


def test_an_mbox_goes_on_after_a_malformed_message(tmp_path):
    enveloped = arf(b"From x Mon Jan 1 00:00:00 2024\n" + SPAM)
    unquoted = b"From y Mon Jan 1 00:00:00 2024\n" + enveloped
    data = mbox(mail("one\n\nFrom here on"), b"\x00\x01 junk\n") + unquoted
    (path := tmp_path / "all.mbox.gz").write_bytes(gzip.compress(data))
    found = read(path)
    assert [(c.id[-2:], c.text[-7:]) for c in found] == [(":1", "here on"), (":3", "for all")]
    assert ">" not in found[0].text
    assert list(found.skipped) == [f"{path}:2"]
    assert len(list(retold.read(path))) == 2
    with pytest.raises(retold.InputError, match=":2: not a mail"):
        read(path, strict=True)


def test_a_piped_message_is_not_cut_at_its_own_from_line(tmp_path):
    text = "Sale\n\nFrom Monday at 10:30 we open.\nNote: bring cash"
    (tmp_path / "piped").write_bytes(b"From x Mon Jan 1 00:00:00 2024\n" + mail(text))
    assert [complaint.text for complaint in read(tmp_path / "piped")] == [text]


def test_a_maildir_is_an_input_of_other_jobs(tmp_path, prose):
    text = prose(50)
    files = {
        "cur/1.host:2,S": arf(mail(text), Received="x"),
        ".Junk/cur/2.host": mail(text, Message_ID="<1>"),
    }
    for name, data in (files | {"tmp/3.host": mail(text), "dovecot-uidlist": b"3 V1"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / "new").mkdir()
    assert [member.similarity for member in retold.dedup(tmp_path)] == [1, 1]
    assert [passage.a_text for passage in retold.align(tmp_path)] == [text]
    assert (len(read(tmp_path)), read(tmp_path).skipped) == (2, {})


def test_helpers_read_as_one_process_does(tmp_path):
    for number in range(400):
        (tmp_path / f"{number}.eml").write_bytes(mail(f"text {number}") if number else b"junk")
    alone, helped = read(tmp_path, threads=1), read(tmp_path, threads=2)
    assert (list(alone), alone.skipped, 399) == (list(helped), helped.skipped, len(helped))


def test_no_damage_stops_the_reading():
    rng, messages = random.Random(0), [SPAM]
    sources = [data for data, _ in REPORTS.values()]
    pieces = [b"\xff", b"\n", b"\x00", b"=?x?b?", b'"', b";a*=x''%", b"\x1b$B", b"<", b"charset="]
    for _ in range(1500):
        data = bytearray(rng.choice(sources))
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(4)] = rng.choice(pieces)
        messages.append(bytes(data))
    deep = b"".join(
        b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(1200)
    )
    found = read([*messages, deep])
    assert len(found.to_arrow()) + len(found.skipped) == len(messages) + 1
    assert "nest too deep" in found.skipped[str(len(messages))]


def test_an_mbox_named_eml_is_remarked_on(tmp_path):
    (tmp_path / "a.eml").write_bytes(mbox(SPAM, SPAM))
    assert "name it .mbox" in read(tmp_path / "a.eml").notes[0]


def test_addresses_beyond_ascii():
    [found] = read(mail("http://bücher.example/a", From="'o'neil@bücher.example'"))
    assert (found.sender, found.link_domains) == ("o'neil@bücher.example", ["bücher.example"])


def test_a_str_is_never_a_path():
    with pytest.raises(retold.InputError, match=r"pass Path\('spam'\)"):
        read("spam")


def test_an_mbox_may_end_its_lines_with_carriage_returns(tmp_path):
    data = (Path(__file__).parents[2] / "docs/samples/complaints.mbox").read_bytes()
    (usual := tmp_path / "usual.mbox").write_bytes(data)
    (old := tmp_path / "old.mbox").write_bytes(data.replace(b"\n", b"\r"))
    expected = [(row.source_ip, row.text) for row in read(usual)]
    assert [(row.source_ip, row.text) for row in read(old)] == expected
