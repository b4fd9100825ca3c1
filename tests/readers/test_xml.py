import socket

import pytest
from samples import document, save, tei

import retold

pytestmark = pytest.mark.usefixtures("in_own_folder")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>one\n   two</p><p>three</p>", "one two\n\nthree"),
        ("<p>a <note>aside <note>more</note></note>sentence</p>", "a sentence"),
        ("<p>run<fw>HEAD 12</fw>ning</p>", "running"),
        ('<p>com\n  <g ref="char:EOLhyphen"/>\n  mand</p>', "command"),
        ('<p>com-\n <pb n="2"/><fw>mand</fw>\n<lb break="no"/>mand</p>', "command"),
        ("<p>one<lb/>two</p>", "one\ntwo"),
        ("<p><hi>T</hi>he <hi>end</hi> <hi>is</hi></p>", "The end is"),
        ("<p><expan>\n <am>y</am>\n <ex>th</ex>\n</expan>at</p>", "that"),
        ('<p>w<gap extent="1 letter">\n <desc>•</desc>\n</gap>rd</p>', "wˍrd"),
        ('<p>a<gap extent="2 words"><desc>〈◊〉</desc></gap>b</p>', "a […] b"),
        ("<p><choice>\n<sic>teh</sic>\n<corr>the</corr>\n</choice>m</p>", "them"),
        ("<p><choice><abbr>Mr</abbr><expan>Master</expan></choice></p>", "Master"),
        ("<p><choice><reg>love</reg><orig>loue</orig></choice></p>", "love"),
        ("<p><app><rdg>b</rdg><lem>a</lem></app></p>", "a"),
        ("<p>a <subst><del>bad</del><add>good</add></subst> day</p>", "a good day"),
        ("<sp><speaker>Ham.</speaker><l>To be</l><l>or not</l></sp>", "Ham.\nTo be\nor not"),
        ("<p>out<p>in</p>out</p>", "out\n\nin\n\nout"),
        ("<p><w>two</w><w>words</w></p>", "two words"),
        ("<p><![CDATA[a < b]]> &amp; c<!-- no --></p>", "a < b & c"),
    ],
)
def test_tei_gives_its_reading_text(body, text):
    assert document("a.xml", tei(body, "<title>Not text</title>")).text == text


def test_notes_follow_their_paragraph_when_asked_for():
    source = tei("<p>a <note>aside</note>sentence</p><p>next</p>")
    assert document("a.xml", source, notes=True).text == "a sentence\n\naside\n\nnext"


def test_the_header_gives_the_works_date_and_not_the_files():
    header = (
        "<titleStmt><title>The <hi>Log</hi></title><author>Keeper</author></titleStmt>"
        '<publicationStmt><date>2004</date></publicationStmt><sourceDesc><date when="1587"/>'
        "</sourceDesc>"
    )
    metadata = document("a.xml", tei("<p>x</p>", header)).metadata
    assert metadata == {"title": "The Log", "author": "Keeper", "date": "1587"}


def test_a_place_is_found_by_its_page_and_nearest_id():
    read = document("a.xml", tei('<pb n="3"/><p xml:id="p1">one <pb n="4"/> two</p>'))
    places = [read.locate(read.text.index(word)) for word in ("one", "two")]
    assert places == ["page 3, #p1", "page 4, #p1"]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1", "KOI8-R"])
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_the_declaration_is_honoured(encoding, version):
    word = "слово" if encoding == "KOI8-R" else "été"
    source = f'\n<?xml version="{version}" encoding="{encoding}"?><d>{word}</d>'
    assert document("a.xml", source.encode(encoding)).text == word


def test_p4_is_read_without_opening_what_it_names(tmp_path):
    secret = save(tmp_path / "secret.txt", "SECRET")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        source = f"""<!DOCTYPE TEI.2 SYSTEM "{url}/tei2.dtd" [
            <!ENTITY % more SYSTEM "{url}/more.ent"> %more;
            <!ENTITY file SYSTEM "{secret.as_uri()}"> <!ENTITY own "its own">]>
            <TEI.2><p>caf&eacute; &file; &own; <sic corr="text">txet</sic></p></TEI.2>"""
        assert document("a.xml", source).text == "café its own text"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "secret.txt" in retold.align(tmp_path / "a.xml").notes[0]


@pytest.mark.parametrize("name", ["a.xml", "a.html"])
def test_start_and_omit_tags_apply_to_the_markup(name):
    source = (
        '<html><body><p>before</p><div id="x"><p>one <q n="1">no <q>not</q> never</q> two</p>'
        "</div></body></html>"
    )
    rules = {"start_tags": ["<div>"], "omit_tags": [{"start": "<q>", "end": "</q>"}]}
    assert document(name, source, **rules).text.split() == ["one", "two"]


@pytest.mark.parametrize(
    ("source", "message"),
    [("<a>\n<b>text", "line 2.*cut short"), ("<a><b></a>", "line 1.*mismatched tag")],
)
def test_broken_xml_is_placed(source, message):
    with pytest.raises(retold.InputError, match=message):
        document("a.xml", source)
