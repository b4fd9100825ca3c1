"""The answers in forms, the parts of equations and the calls in chats all reach the text."""

import json
from pathlib import Path

import pytest
from samples import document, docx, save, zipped

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def field(data):
    return f"<w:r><w:fldChar><w:ffData>{data}</w:ffData></w:fldChar></w:r>"


CITIES = '<w:listEntry w:val="Paris"/><w:listEntry w:val="Lyon"/>'


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (field(f"<w:ddList>{CITIES}</w:ddList>"), "Paris"),
        (
            field(f'<w:ddList><w:result w:val="1"/><w:default w:val="0"/>{CITIES}</w:ddList>'),
            "Lyon",
        ),
        (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "☒"),
        (field('<w:checkBox><w:default w:val="0"/></w:checkBox>'), "☐"),
        (f"<w:f><w:num>{run(1)}</w:num><w:den>{run(2)}</w:den></w:f>", "1/2"),
        (
            f"<w:sSup><w:e><w:d>{run('x+1')}</w:d></w:e><w:sup>{run('n')}</w:sup></w:sSup>",
            "(x+1)^n",
        ),
        (run(10) + '<w:r><w:rPr><w:position w:val="8"/></w:rPr><w:t>2</w:t></w:r>', "10²"),
    ],
)
def test_choices_and_equations_in_word(body, text):
    assert document("a.docx", docx(f"<w:p>{body}</w:p>")).text == text


def test_a_form_in_odt():
    content = (
        '<doc><body><text><forms><form><text id="a" current-value="Sugar"/><listbox id="b">'
        '<option label="Paris"/><option label="Lyon" current-selected="true"/></listbox></form>'
        '</forms><p>Food:<control control="a"/>City:<control control="b"/></p></text></body></doc>'
    )
    assert document("a.odt", zipped({"content.xml": content})).text == "Food: Sugar City: Lyon"


def test_ruby_in_rtf_gives_its_base():
    instruction = r"EQ \\* jc3 \\o\\al(\\s\\up 11(\u12363?\u12435?),\u28450?)"
    rtf = r"{\rtf1{\field{\*\fldinst {" + instruction + r"}}{\fldrslt {}}}\u23383?}"
    assert document("a.rtf", rtf).text == "漢字"


def test_a_chat_names_the_tool_that_it_calls():
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "get_a", "arguments": "{}"}}]}
    assert document("a.jsonl", json.dumps({"messages": [call]})).text == "get_a\n\n{}"


def test_quotes_as_spark_writes_them():
    rows = retold.read(save("a.csv", 'id,text\n1,"he said \\"hi\\", ok"\n2,"C:\\new"\n'))
    assert [row.text for row in rows] == ['he said "hi", ok', "C:\\new"]


def test_an_open_quote_is_not_written_back_before_other_records(command):
    save("in/a.csv", 'id,text\n1,fine\n2,"cut off')
    save("in/b.csv", "id,text\n3,more\n")
    done = command("dedup", "in", "--keep", "kept.csv", cwd=Path.cwd())
    assert (done.returncode, Path("kept.csv").exists()) == (1, False)
    assert "a.csv:3" in done.stderr.splitlines()[-1]


def test_short_records_and_escapes_are_decoded():
    assert document("a.jsonl", b'{"id":2,"text":"x\x92y"}\n').text[::2] == "xy"
    assert document("a.txt", "吾輩は猫である".encode("iso2022_jp")).text == "吾輩は猫である"
    assert document("a.txt", "\x1b[1mbold\x1b[0m").text == "\x1b[1mbold\x1b[0m"
