import socket
from pathlib import Path

import pytest
from samples import document, save, tei

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")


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
        ("<p><app><rdgGrp><rdg>b</rdg><rdg>c</rdg></rdgGrp></app></p>", "b"),
        ("<p><app><rdg>c</rdg><rdgGrp><rdg>b</rdg><lem>a</lem></rdgGrp></app></p>", "a"),
        ("<p><app><note>n</note><wit>A</wit><rdg>b</rdg><rdg>c</rdg></app></p>", "b"),
        ("<p><choice><note>n</note><sic>teh</sic></choice></p>", "teh"),
        ("<p>a<app> <lem>b</lem> <rdg>x</rdg> </app>c</p>", "a b c"),
        ("<p>a<app><lem> b </lem><rdg>x</rdg></app>c</p>", "a b c"),
        ("<p>un<app>\n <lem>kind</lem>\n <rdg>x</rdg>\n</app>ly</p>", "unkindly"),
        ("<p><app><lem><hi>a</hi>\n<hi>b</hi></lem></app></p>", "a b"),
        ("<p><app><lem>a <app><rdg>x</rdg><lem>b</lem></app></lem><rdg>y</rdg></app></p>", "a b"),
        ('<p><anchor xml:id="x"/>a<app from="#x"><lem>a</lem><rdg>b</rdg></app></p>', "a"),
        ("<p>a</p><listApp><app><lem>a</lem></app></listApp>", "a"),
        ('<p>10<hi rend="sup">2</hi> H<hi rendition="#sub">2</hi>O</p>', "10² H₂O"),
        ('<p>19<hi rend="superscript">th</hi> 1<hi rend="subtitle">2</hi></p>', "19th 12"),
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


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<article><p>a</p><app><title>More</title><p>b</p></app></article>", "a\n\nMore\n\nb"),
        ("<note><to>Ann</to><body>Call me</body></note>", "Ann\n\nCall me"),
        ("<notes><note>one</note><note>two</note></notes>", "one\ntwo"),
        ("<doc><p>a <note>aside</note>sentence</p></doc>", "a sentence"),
        ("<quiz><choice><k>1</k><v>Paris</v></choice></quiz>", "1\nParis"),
        ("<film><desc>short</desc><script>long</script></film>", "short\nlong"),
        ("<svg><style>a {}</style><text>label</text></svg>", "label"),
        ("<doc><p>10<sup>-<italic>2</italic></sup></p></doc>", "10⁻²"),
        ('<log><sms id="1" body="see you"/><sms id="2" body="bye"/></log>', "see you\nbye"),
        ('<doc kind="letter" title="A rather long title"><p>Hi</p><img src="a.png"/></doc>', "Hi"),
        ('<doc><w lemma="house" pos="noun">houses</w></doc>', "houses"),
    ],
)
def test_other_xml_is_not_taken_for_tei(source, text):
    assert document("a.xml", source).text == text


@pytest.mark.parametrize(
    "source",
    [
        '<page><t s="{}"/></page>',
        '<page><unit>mm</unit><t s="{}"/></page>',
        '<page><t x:s="{}"/></page>',
        '<page><t src="{}"/></page>',
        '<page s="{}"/>',
        '<page><post says="we saw {} today"><votes>3</votes></post></page>',
        "<page><p>" + "The same long licence. " * 20 + '</p><t text="{}"/></page>',
        "<page><p>" + "The same long licence. " * 20 + '</p><t s="we saw {} today"/></page>',
    ],
)
def test_text_in_attributes_tells_files_apart(source):
    for word in ("herons", "otters"):
        assert word in document("a.xml", source.format(word)).text.split()


@pytest.mark.parametrize("element", ["xi:include xmlns:xi", "include xmlns"])
def test_an_included_file_is_named_and_not_opened(element):
    save("two.xml", "<p>SECRET</p>")
    include = f'<{element}="http://www.w3.org/2001/XInclude" href="two.xml"/>'
    assert document("a.xml", tei(f"<p>one</p>{include}")).text == "one"
    assert "two.xml" in retold.align(Path("a.xml")).notes[0]
    with pytest.raises(retold.InputError, match=r"two\.xml"):
        document("b.xml", f"<teiCorpus>{include}</teiCorpus>")


def split(source, **options):
    read = retold.read(save("a.xml", source), **options)
    return [(found.id, found.text, found.metadata) for found in read]


def header(title, date):
    return (
        f"<titleStmt><title>{title}</title></titleStmt><sourceDesc><date>{date}</date></sourceDesc>"
    )


def test_a_corpus_gives_each_work_with_its_own_header():
    first = tei("<p>one</p>", header("One", 1801)).replace("<TEI", '<TEI xml:id="w1"')
    inner = f"<teiCorpus>{tei('<p>two</p>')}</teiCorpus>"
    source = f"<teiCorpus><teiHeader>{header('All', 2004)}</teiHeader>{first}{inner}</teiCorpus>"
    assert split(source) == [
        ("w1", "one", {"title": "One", "date": "1801"}),
        ("a.xml:2", "two", {}),
    ]


def test_split_elements_have_their_own_facts_or_those_of_their_issue():
    source = """<run><issue><title>Post</title><date>1801</date>
        <article id="a" title="Storm" date="1800"><p>one</p></article>
        <article><id>b</id><headline>Calm</headline><p>two</p></article></issue>
        <issue date="1802"><article><p>three</p></article></issue></run>"""
    assert split(source, split="article") == [
        ("a", "one", {"title": "Storm", "date": "1800"}),
        ("b", "Calm\n\ntwo", {"title": "Calm", "date": "1801"}),
        ("a.xml:3", "three", {"date": "1802"}),
    ]
    ids = [row[0] for row in split(source, split="article", id_field="")]
    assert ids == ["a.xml:1", "a.xml:2", "a.xml:3"]


def test_split_tei_keeps_pages_and_reads_nested_elements_once():
    body = """<pb n="7"/><div><div><head>First</head><p>in <date>1066</date></p><pb n="8"/></div>
        <div><dateline><date when="1790"/></dateline><p>two</p></div></div>"""
    source = tei(body, header("Letters", 1801) + "<div>not text</div>")
    assert split(source, split="div") == [
        ("a.xml:1", "First\n\nin 1066", {"title": "First", "date": "1801"}),
        ("a.xml:2", "two", {"date": "1790"}),
    ]
    pages = [found.locate(0) for found in retold.read(Path("a.xml"), split="div")]
    assert pages == ["page 7", "page 8"]


def test_omitted_spans_apply_to_split_elements():
    rules = {"omit_tags": [{"start": "<q>", "end": "</q>"}], "split": "a"}
    assert [row[1] for row in split("<r><a>x<q>no</q></a><a>y</a></r>", **rules)] == ["x", "y"]


def test_text_outside_the_split_elements_is_reported():
    save("a.xml", "<r><p>a long preface</p><a>x</a><a>y</a></r>")
    assert "in no <a>" in retold.align(Path("a.xml"), split="a").notes[0]


def test_a_split_element_that_never_occurs_is_an_error():
    with pytest.raises(retold.InputError, match=r"no <articel>.*<article>"):
        split("<r><article>x</article></r>", split="articel")


def test_the_newspaper_corpus_gives_its_dated_articles(data):
    articles = list(retold.read(data("newspapers")))
    assert (
        len({article.id for article in articles if article.text and article.metadata["date"]})
        == 389
    )
    assert articles[0].metadata["date"] == "1811-08-26"
