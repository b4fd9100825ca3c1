import pytest
from samples import document, save

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")

BLOCKS = [
    ["The har-", "bour froze in 1814-", "15, and no ves¬"],
    ["sel sailed -", "at all"],
    ["End"],
]
TEXT = "The harbour\nfroze in 1814-\n15, and no vessel\nsailed -\nat all\n\nEnd"


def each(template, items, inner=str):
    return "".join(template.format(inner(item)) for item in items)


def alto_blocks(blocks):
    def line(text):
        return each('<String CONTENT="{}"/><SP/>', text.split())

    return each(
        "<TextBlock>{}</TextBlock>", blocks, lambda b: each("<TextLine>{}</TextLine>", b, line)
    )


def alto_page(inner, before=""):
    unit = "<Description><MeasurementUnit>pixel</MeasurementUnit></Description>"
    return f"<alto>{unit}{before}<Layout><Page>{inner}</Page></Layout></alto>"


def alto(blocks):
    return alto_page(alto_blocks(blocks))


def equiv(text, index=1):
    return f'<TextEquiv index="{index}"><Unicode>{text}</Unicode></TextEquiv>'


def page_xml(blocks):
    def line(text):
        return each("<Word>{}</Word>", text.split(), equiv) + equiv(text)

    def region(lines):
        return each("<TextLine>{}</TextLine>", lines, line) + equiv("\n".join(lines))

    return f"<PcGts><Page>{each('<TextRegion>{}</TextRegion>', blocks, region)}</Page></PcGts>"


def abbyy(blocks):
    def line(text):
        return each("\n  <charParams>{}</charParams>", text)

    def paragraph(lines):
        return each("<line><formatting>{}</formatting></line>", lines, line)

    return f"<document><page>{each('<par>{}</par>', blocks, paragraph)}</page></document>"


def hocr_page(inner):
    return f"<html><head><title/></head><body><div class='ocr_page'>{inner}</div></body></html>"


def hocr(blocks):
    def line(text):
        return each("<span class='ocrx_word'>{}</span>", text.split())

    def paragraph(lines):
        return each("<span class='ocr_line'>{}</span>\n", lines, line)

    return hocr_page(each("<p class='ocr_par'>{}</p>", blocks, paragraph))


FORMATS = pytest.mark.parametrize("write", [alto, page_xml, abbyy, hocr])


@FORMATS
def test_every_format_gives_the_same_words_and_places(write):
    read = document("a.xml", write(BLOCKS))
    assert read.text == TEXT
    places = [read.locate(TEXT.index(word)) for word in ("harbour", "froze", "sailed", "End")]
    assert places == [f"page 1, line {number}" for number in (1, 2, 4, 6)]


@FORMATS
def test_a_heading_does_not_finish_a_word(write):
    assert document("a.xml", write([["con-"], ["THE POST"]])).text == "con-\n\nTHE POST"


@FORMATS
def test_a_scan_that_is_cut_short_is_refused(write):
    source = write(BLOCKS)
    with pytest.raises(retold.InputError, match="cut short"):
        document("a.xml", source[: len(source) // 2])


@FORMATS
def test_nesting_is_limited(write):
    with pytest.raises(retold.InputError, match="max_depth="):
        document("a.xml", write(BLOCKS), max_depth=3)


@pytest.mark.parametrize("name", ["alto", "page", "abbyy", "hocr"])
def test_an_empty_file_has_no_text_and_another_format_is_refused(name):
    assert document("a.xml", "", format=name).text == ""
    with pytest.raises(retold.InputError, match=r"not (a scan|hOCR)"):
        document("a.xml", "<doc><p>text</p></doc>", format=name)


@pytest.mark.parametrize(("whole", "text"), [("Zucker", "Zucker"), ("Zuk", "Zukker,")])
def test_alto_gives_a_hyphenated_word_once(whole, text):
    def half(part, content):
        return f'<String CONTENT="{content}" SUBS_TYPE="HypPart{part}" SUBS_CONTENT="{whole}"/>'

    lines = [half(1, "Zuk") + "<HYP/>", half(2, "ker,") + '<String CONTENT="bitte"/>']
    read = document("a.alto", alto_page(each("<TextLine>{}</TextLine>", lines)))
    assert (read.text, read.locate(len(text) + 1)) == (f"{text}\nbitte", "page 1, line 2")


def test_alto_follows_its_reading_order():
    def block(name, more=""):
        return alto_blocks([[name]]).replace("<TextBlock", f'<TextBlock ID="{name}" {more}')

    order = '<ReadingOrder><ElementRef REF="c"/><ElementRef REF="a"/></ReadingOrder>'
    for source, words in [
        (alto_page(block("a") + block("b") + block("c"), order), "cab"),
        (alto_page(block("a", 'IDNEXT="c"') + block("b") + block("c")), "acb"),
        (alto_page(block("a", 'IDNEXT="b"') + block("b", 'IDNEXT="a"')), "ab"),
        (alto_page(f"<BottomMargin>{block('a')}</BottomMargin>{block('b')}"), "ba"),
    ]:
        assert document("a.xml", source).text.split() == list(words)


def test_page_xml_follows_its_reading_order_and_loses_no_region():
    source = f"""<PcGts><Page><ReadingOrder><OrderedGroup>
        <RegionRefIndexed index="10" regionRef="a"/><RegionRefIndexed index="2" regionRef="t"/>
        </OrderedGroup></ReadingOrder>
        <TextRegion id="x">{equiv("unlisted")}</TextRegion>
        <TextRegion id="a"><TextLine>{equiv("rejected", 2)}{equiv("main")}</TextLine></TextRegion>
        <TableRegion id="t"><TextRegion><TextLine><Word>{each("<Glyph>{}</Glyph>", "cell", equiv)}
        </Word></TextLine></TextRegion>{equiv("cell")}</TableRegion></Page></PcGts>"""
    assert document("a.xml", source).text.split() == ["cell", "main", "unlisted"]


def test_rejected_letters_are_no_text():
    variants = "<charRecVariants><charRecVariant>c</charRecVariant></charRecVariants>"
    assert document("a.xml", abbyy([["be"]]).replace(">e<", f">{variants}e<")).text == "be"
    letters = each("\n <span class='ocrx_cinfo'>{}</span>", "be")
    word = f"<span class='ocrx_word'>{letters}<span id='lstm_choices_1'>c</span></span>"
    assert document("a.hocr", hocr_page(word)).text == "be"


def test_a_word_goes_on_over_a_page_unless_pages_are_documents():
    second = f'</Page><Page PRINTED_IMG_NR="xii">{alto_blocks([["bour froze"]])}'
    read = document("a.xml", alto_page(alto_blocks([["har-"]]) + second))
    assert (read.text, read.locate(8)) == ("harbour\nfroze", "page xii, line 1")
    pages = retold.read(save("a.xml", alto_page(alto_blocks([["har-"]]) + second)), split="Page")
    assert [page.text for page in pages] == ["har-", "bour froze"]


@pytest.mark.parametrize("name", ["417576986_0012", "wetzel_reisebegleiter_1901_0021"])
def test_a_real_page_is_the_same_in_alto_and_hocr(data, name):
    scans = data("formats") / "scans"
    [one], [other] = (retold.read(scans / kind / f"{name}.{kind}") for kind in ("alto", "hocr"))
    assert len(one.text.split()) > 100
    assert (one.text, one.locators) == (other.text, other.locators)
