"""What tells one web page from another stays in its text."""

import random
from pathlib import Path

import pytest
from samples import document, page, save

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")

DATED = '<meta property="article:published_time" content="2020-01-02">'
WELCOME = "Welcome to the harbour club, where members trade news of boats and tides. " * 8
FIRST = "the ferry left early because fog was rolling across the northern sound"
SECOND = "nobody has repaired our lighthouse lamp since a storm broke it last winter"
MENU = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Boats", "Tides", "Members"))


def site_page(content, head=""):
    return (
        f"<!doctype html><html><head><title>Club</title>{head}</head><body>"
        f"<nav><a href=/>Home</a></nav><ul>{MENU}</ul><main><p>{WELCOME}</p>{content}</main>"
        "<footer>Imprint</footer></body></html>"
    )


ANYWHERE = [
    '<div class="comments"><p>{}</p></div>',
    '<div class="post has-comments"><p>{}</p></div>',
    '<ol id="comments"><li class="reply">{}</li></ol>',
    "<ul><li>{}</li><li>more</li></ul>",
    "<ul><li><a href=/p>A kettle for the galley, in steel</a> {}</li></ul>",
    "<table><tr><td>{}</td></tr></table>",
    '<figure class="wp-block-table"><table><tr><td>{}</td></tr></table></figure>',
    "<figure><blockquote>{}</blockquote></figure>",
    f'<div class="post-content">{WELCOME}</div><table><tr><td>{{}}</td></tr></table>',
    f'<div class="post-content">{WELCOME}</div><div class="comments">{{}}</div>',
]
OUTSIDE_ARTICLES = [
    "<ul><li><a href=/1>{}</a><li><a href=/2>Rope</a><li><a href=/3>Oars</a></ul>",
    '<div><div><div class="card featured"><a href=/p>{}</a> $5</div></div></div>',
    '<table class="forum" role="presentation"><tr><td class="email">{}</td></tr></table>',
    f'<div class="main-content">{WELCOME}</div><div>{{}}</div>',
    "<figure><img src=a.png><figcaption>{}</figcaption></figure>",
    "<form><label>{}</label></form>",
    '<div class="sidebar"><h1>News</h1>{}</div>',
]


@pytest.mark.parametrize(
    ("content", "head"),
    [(content, "") for content in ANYWHERE + OUTSIDE_ARTICLES]
    + [(content, DATED) for content in ANYWHERE],
)
def test_content_is_kept_once_and_the_frame_is_not(content, head):
    text = document("a.html", site_page(content.format(FIRST), head)).text
    assert text.count(FIRST) == 1
    assert not {"Home", "Tides", "Imprint"} & set(text.split())


@pytest.mark.parametrize("kind", ["DiscussionForumPosting", "Product"])
def test_a_dated_forum_or_shop_is_no_article(kind):
    head = f'{DATED}<script>{{"@type": "{kind}"}}</script>'
    assert FIRST in document("a.html", site_page(OUTSIDE_ARTICLES[0].format(FIRST), head)).text


def test_two_posts_among_comments_are_no_duplicates():
    for name, post in [("a", FIRST), ("b", SECOND), ("c", FIRST)]:
        save(f"in/{name}.html", f'<h1>Club</h1><div class="comments"><p>{post}</p></div>')
    assert [member.id for member in retold.dedup(Path("in"))] == ["in/a.html", "in/c.html"]


def test_a_page_of_links_or_one_that_needs_scripts_keeps_what_it_has():
    assert document("a.html", f"<ul>{MENU}</ul>").text.split() == ["Boats", "Tides", "Members"]
    assert document("b.html", f"<div id=app></div><noscript>{FIRST}</noscript>").text == FIRST


@pytest.mark.parametrize("options", [{}, {"all_text": True}])
@pytest.mark.parametrize("head", ["", DATED])
@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<b>東</b><i>京</i>", "東京"),
        ("a<b> 한 </b>b<b>—</b>c<b>ก</b><b>\ue000</b>", "a 한 b—cก\ue000"),
        ("<b>&#x6771;</b><!-- -->&#20140<b>&mdash;</b>", "東京—"),
        ("<i>où</i> <b>o&ugrave;</b><b>&nbsp;東</b><b>\xa0a</b>", "où où\xa0東\xa0a"),
        ("<a href=/a>東</a><a href=/b>京</a>へ", "東京へ"),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt>じ</ruby>を", "漢字を"),
        ("<ruby><rb>漢<rb>字<rtc><rt>kan<rt>ji</rtc></ruby>", "漢字"),
    ],
)
def test_every_character_of_the_base_text_is_kept(markup, text, head, options):
    read = document("a.html", site_page(f"<p>{markup}</p>", head), **options)
    assert text in read.text.splitlines()


def test_markup_inside_a_paragraph_changes_none_of_its_characters():
    rng = random.Random(1)
    for _ in range(100):
        pieces = rng.choices(["東", "é", "—", "😀", "x", "ก", "，", " 京", "y "], k=12)
        tags = rng.choices(["{}", "<b>{}</b>", "<a href=/>{}</a>", "{}<!---->"], k=12)
        markup = "".join(map(str.format, tags, pieces))
        for head in ("", DATED):
            text = document("a.html", site_page(f"<p>{markup}</p>", head)).text
            assert text.splitlines()[-1].split() == "".join(pieces).split()


@pytest.mark.parametrize("opening", ["", '<?xml version="1.0"?>'])
@pytest.mark.parametrize(
    "head", ["<title/>", '<script src="a.js"/>', "<style />", "<title/><script>f('<b/>')</script>"]
)
def test_a_self_closed_element_does_not_swallow_the_page(opening, head):
    assert document("a.xhtml", opening + page(FIRST, head=head)).text == FIRST


def test_xhtml_is_read_as_xml_means_it():
    body = "<script>f('<script/>'); code()</script><nav/><p>a<br/><![CDATA[b <i> &]]></p>"
    markup = f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{"<div/>" * 3000}{body}</body>'
    assert document("a.xhtml", markup).text == "a\nb <i> &"


@pytest.mark.parametrize("head", ["", DATED])
@pytest.mark.parametrize("wrapper", ["div", "article"])
@pytest.mark.parametrize(
    ("block", "item"),
    [
        ("<div>{}</div>", "<figure><img src=a.png><figcaption>{}</figcaption></figure>"),
        ("<div class=gallery>{}</div>", "<div><img src=a.png><p class=caption>{}</p></div>"),
        ("<ul>{}</ul>", "<li><a href=/p>{}</a></li>"),
        ("<h2>Links</h2><ol>{}</ol>", "<li><a href=/p>{}</a></li>"),
        ("<div>{}</div>", "<a href=/p>{}</a><br>"),
    ],
)
def test_galleries_and_link_lists_under_one_introduction_differ(block, item, wrapper, head):
    for name, words in [("a", FIRST), ("b", SECOND)]:
        items = "".join(item.format(f"{words} {n}") for n in range(5))
        content = f"<{wrapper}><h1>Club</h1><p>{WELCOME}</p>{block.format(items)}</{wrapper}>"
        text = document(f"{name}.html", f"<head>{head}</head><ul>{MENU}</ul>{content}").text
        assert text.count(words) == 5
        assert "Tides" not in text
