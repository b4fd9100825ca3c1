"""One mailing stays one campaign however it is dressed, and different ones stay apart."""

import base64

import pytest
from mails import html, mail, multipart, part, safe_link

from retold.mail import open_store, read

LINK = "https://shop.example/spring-sale?a=1&b=x_y#top"
PROOFPOINT_2 = (
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__shop.example_spring-2Dsale"
    "-3Fa-3D1-26b-3Dx-5Fy-23top&d=DwMFaQ&c=abc&r=def&m=ghi&s=jkl&e="
)
WRAPPED = {
    "Safe Links": safe_link(LINK),
    "Proofpoint 1": "https://urldefense.proofpoint.com/v1/url?u=https://shop.example/spring-sale"
    "?a%3D1%26b%3Dx_y%23top&k=abc&r=def",
    "Proofpoint 2": PROOFPOINT_2,
    "Proofpoint 3": "https://urldefense.com/v3/__https://shop.example/spring-sale?a=1&b=x_y*top"
    "__;Iw!!AbC123!dEf456$",
    "one inside another": safe_link(PROOFPOINT_2),
    "Barracuda": safe_link(LINK).replace(
        "eur03.safelinks.protection.outlook.com/?url", "linkprotect.cudasvc.com/url?a"
    ),
}
TEXT = "Your parcel is waiting at the depot and will go back to its sender on Friday"


@pytest.fixture
def campaigns(tmp_path):
    return lambda *messages: [row.campaign for row in open_store(tmp_path).add(messages)]


def attached(data, text=""):
    return multipart("mixed", part("text/plain", text), part("image/png", data, True))


@pytest.mark.parametrize("link", WRAPPED.values(), ids=WRAPPED)
def test_a_wrapped_link_is_the_senders(link):
    markup = f'<a href="{link.replace("&", "&amp;")}">here</a>'
    plain, behind = read([mail(f"See {link}."), html(markup)])
    assert plain.text == f"See {LINK}."
    assert plain.link_domains == behind.link_domains == ["shop.example"]


def test_a_site_that_only_looks_like_a_gateway_is_kept():
    link = safe_link(LINK).replace("outlook.com", "outlook.com.thief.example")
    assert read(mail(link))[0].text == link


def test_a_wrapper_neither_joins_nor_parts(store):
    other = safe_link("https://bank.example/login")
    rows = store.add([mail(f"Look: {link}") for link in (LINK, other, *WRAPPED.values())])
    assert [row.campaign for row in rows] == [1, 2] + [1] * len(WRAPPED)
    assert [row.number for row in store.find(other)] == [2]


ALONE = {
    "a link": (
        mail("https://shop.example/sale?u=a8f3k29x"),
        mail("https://shop.example/sale?u=77bq0z1m"),
        mail("https://shop.example/invoice"),
    ),
    "a short link": (
        mail("https://bit.ly/3xYz12a"),
        mail(safe_link("https://bit.ly/3xYz12a")),
        mail("https://bit.ly/9qRs77b"),
    ),
    "a shared document": (
        mail("https://drive.google.com/open?id=1AbCdEfG2h&usp=a"),
        mail("https://drive.google.com/open?id=1AbCdEfG2h&usp=b"),
        mail("https://drive.google.com/open?id=9ZyXwVuT8s&usp=a"),
    ),
    "a link behind two words": (
        html('<a href="https://shop.example/sale/a8f3k29x">Click here</a>'),
        html('<a href="https://shop.example/sale/77bq0z1m">Click here</a>'),
        html('<a href="https://bank.example/login">Click here</a>'),
    ),
    "a picture on a site": tuple(
        html(
            f'<img src="https://cdn.example/{name}.png?u={n}">'
            f'<img width=1 src="https://cdn.example/{n}.gif">'
        )
        for n, name in enumerate(["sale", "sale", "pills"])
    ),
    "a picture that a query names": tuple(
        html(f'<img src="https://cdn.example/get?file={name}.png&u={n}">')
        for n, name in enumerate(["sale", "sale", "pills"])
    ),
    "an attached picture": (
        attached(b"one picture"),
        html(f'<img src="data:image/png;base64,{base64.b64encode(b"one picture").decode()}">'),
        attached(b"another"),
    ),
    "a picture above a signature": (
        attached(b"one picture", "Sent from my phone"),
        attached(b"one picture", "Sent from my phone."),
        attached(b"another", "Sent from my phone"),
    ),
    "a picture with padding as its alternative": tuple(
        multipart(
            "alternative",
            part("text/plain", padding),
            part("text/html", f'<img src="https://cdn.example/{name}.png">'),
        )
        for padding, name in [(TEXT, "sale"), (TEXT[::-1], "sale"), (TEXT, "pills")]
    ),
}


@pytest.mark.parametrize("messages", ALONE.values(), ids=ALONE)
def test_a_body_without_wording_goes_by_what_it_points_to(store, messages):
    assert [row.campaign for row in store.add(messages)] == [1, 1, 2]
    assert [(pair.a_number, pair.b_number) for pair in store.similar()] == [(1, 2)]
    assert [pair.b_number for pair in store.similar(1)] == [2]


def test_wording_outweighs_links_and_pictures(campaigns, prose):
    def dressed(text, site):
        return html(f'<img src="https://{site}/logo.png"><a href="https://{site}/">{text}</a>')

    text = prose(40)
    same_text = dressed(text, "a.example"), dressed(text, "b.example")
    same_logo = dressed(prose(8), "a.example"), dressed(prose(8), "a.example")
    assert campaigns(*same_text, *same_logo) == [1, 1, 2, 3]


@pytest.mark.parametrize("filler", "\u3164\u115f\u1160\u17b4\u17b5\uffa0\u034f\u2800", ids=ascii)
def test_fillers_are_not_letters(store, filler):
    inside = " ".join(f"{word[:2]}{filler}{word[2:]}" for word in TEXT.split())
    between, padding = TEXT.replace(" ", f" {filler} "), f"{filler} " * 200
    texts = TEXT, inside, between, TEXT.replace(" ", filler), padding + TEXT, padding + "Other"
    assert [row.similarity for row in store.add(map(mail, texts))] == [None, 1, 1, 1, 1, None]


@pytest.mark.parametrize(
    "markup",
    [
        '<div style="background:#123456">buy <i style="color:rgb(18 52 86)">x</i><b'
        ' style="color:white">now',
        'buy <i style="color:hsl(0,0%,100%)">x</i>now',
        'buy <i style="color:snow">x</i>now',
        'buy <i style="color:/* black */#FFF">x</i>now',
        'buy <i style="c\\6flor:white">x</i>now',
        'buy <i style="color:white !important;color:black">x</i>now',
        'buy <i style="color:white;color:nonsense">x</i>now',
        'buy <i style="color:#00000004">x</i>now',
        'buy <i style="color:teal;background:currentColor">x</i>now',
        "<style>:root{--c:#fff} i{color:var(--c)}</style>buy <i>x</i>now",
        "<style>#a .b{color:#fff} .b{color:red}</style><i class=b>buy</i> <u id=a><i"
        " class=b>x</i></u>now",
        "<style>@media screen{p>i{color:#fff}}</style><p>buy <i>x</i><b><i>now",
        "<style>td{background:navy;color:navy} b{color:#fff}</style><table><td>x<b>buy now",
        '<table bgcolor="ff0000"><td>buy <font color=red>x</font>now',
        '<p style="background:url(a.png)"><i style="color:#fff">buy</i> now',
        "<p hidden>x<div>buy now</div>",
        "<p hidden>x<h1>buy now",
        "<p hidden>x<span>y<p>buy now",
        "<p hidden>x<table><tr><td>buy now</table>",
        "<div><p hidden>x</div>buy now",
        "<ul><li hidden><i>x</i><li>buy now",
        "<dl><dt hidden>x<dd>buy now",
        "<table><tr><td hidden>x<tr><th>buy now",
        "<div hidden><p>x<p>y</div>buy now",
    ],
)
def test_hidden_text_is_what_a_browser_hides(markup):
    assert read(html(markup))[0].text == "buy now"


@pytest.mark.parametrize(
    ("parameters", "body", "text"),
    [
        ("format=flowed", "buy \r\nnow\r\nor never", "buy now\nor never"),
        ("format=flowed; delsp=yes", "unbe \nlievable  \noffer", "unbelievable offer"),
        ('Format="Flowed"; DelSp="Yes"', "http://shop.ex \nample/a", "http://shop.example/a"),
        ("format=flowed", "> one \n> two \n>> three", "> one two \n>> three"),
        ("format=flowed", "a\n From here \n-- \nme", "a\nFrom here \n-- \nme"),
        ("delsp=yes", "one \ntwo", "one \ntwo"),
    ],
)
def test_flowed_lines_are_joined(parameters, body, text):
    assert read(mail(body, content_type=f"text/plain; {parameters}"))[0].text == text
