import datetime
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_every_sheet_with_the_text_column_is_a_table():
    day = datetime.date(1850 + 100, 1, 2)
    first = [["Essays"], [], ["ID", "Text", "day"], ["007", "a\nb", day], [], [8, "A b"]]
    book = workbook(one=first, sums=[["n"], [2]], two=[["text"], ["c"]], old=[["text"], ["d"]])
    book["old"].sheet_state = "hidden"
    book.save("a.xlsx")
    assert [(d.id, d.text, d.place) for d in retold.read("a.xlsx")] == [
        ("007", "a\nb", "a.xlsx:one:4"),
        ("8", "A b", "a.xlsx:one:6"),
        ("a.xlsx:3", "c", "a.xlsx:two:2"),
    ]
    retold.dedup(Path("a.xlsx")).write_kept("b.json")
    kept = json.loads(Path("b.json").read_text())
    assert kept == [{"ID": "007", "Text": "a\nb", "day": "1950-01-02"}, {"Text": "c"}]


def test_ods():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [["id", "text"], ["007", "a<text:tab/>b<text:line-break/>c</text:p><text:p>d"]]
    table = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in rows
    )
    with zipfile.ZipFile("a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="S">{table}</table:table>')
    assert [(d.id, d.text) for d in retold.read("a.ods")] == [("007", "a\tb\nc\nd")]


def test_a_bad_workbook_names_the_cause():
    workbook(one=[["body", "kind"], ["x", "text"]]).save("column.xlsx")
    workbook(one=[["text"], *[["x" * 30_000]] * 50]).save("large.xlsx")
    far = workbook(one=[["text"]])
    far["one"]["XFD1048576"] = 1
    far.save("far.xlsx")
    Path("cut.xlsx").write_bytes(Path("far.xlsx").read_bytes()[:-99])
    Path("empty.ods").touch()
    with zipfile.ZipFile("other.xlsx", "w") as file:
        file.writestr("a.txt", "x")
    causes = {
        "column.xlsx": r"no column 'text' \(found 'body', 'kind'\)",
        "large.xlsx": "limit of 1 MB",
        "far.xlsx": "limit",
        "cut.xlsx": "cut short",
        "empty.ods": "not a spreadsheet",
        "other.xlsx": "not a readable spreadsheet",
    }
    for name, cause in causes.items():
        with pytest.raises(retold.InputError, match=cause):
            list(retold.read(name, max_document_mb=1))


def test_an_id_keeps_the_zeros_that_it_is_shown_with():
    book = workbook(one=[[], [None, "text", None, "ID", "n"], [None, "a", None, 7, 7]])
    book["one"]["D3"].number_format = book["one"]["E3"].number_format = "000"
    book.save("a.xlsx")
    assert [(d.id, d.metadata) for d in retold.read("a.xlsx")] == [("007", {"n": 7})]

    cell = '<table:table-cell office:value-type="{}"{}><text:p>{}</text:p></table:table-cell>'
    head = cell.format("string", "", "text") + cell.format("string", "", "id")
    row = cell.format("string", "", "a") + cell.format("float", ' office:value="7"', "007")
    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    table = "".join(f"<table:table-row>{gap}{r}</table:table-row>" for r in ("", head, row))
    with zipfile.ZipFile("a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f'<table:table table:name="S">{table}</table:table>')
    assert [d.id for d in retold.read("a.ods")] == ["007"]
