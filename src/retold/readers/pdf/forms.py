"""Reads what people have filled in or typed onto a PDF, which is not in its pages' own text.

A ticked box gives "name: value". Hidden fields and passwords are left out.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import pypdfium2 as pdfium

from retold.readers.markup.parsing import Parser, reporting_xml_errors

raw = pdfium.raw
_HIDDEN_FLAGS = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD = 1 << 13
"""The flag of a text field whose value is not shown."""


class Form:
    def __init__(self, pdf: Any) -> None:
        self._pdf, self._config = pdf, raw.FPDF_FORMFILLINFO(version=1)
        self._handle = None

    def close(self) -> None:
        if self._handle:
            raw.FPDFDOC_ExitFormFillEnvironment(self._handle)

    def entries(self, page: Any) -> list[str]:
        """Return the text of a page's form fields and free-text annotations, from the top down."""
        found = []
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            if text := self._text(annotation).strip():
                box = raw.FS_RECTF()
                raw.FPDFAnnot_GetRect(annotation, box)
                found.append((-round(box.top), box.left, "\n".join(text.splitlines())))
            raw.FPDFPage_CloseAnnot(annotation)
        return [text for _, _, text in sorted(found)]

    def xfa_entries(self) -> list[str]:
        """Return the values of an XFA form.

        The only page of such a form asks for another viewer. What was filled in is stored as XML.
        """
        if self._pdf.get_formtype() != raw.FORMTYPE_XFA_FULL:
            return []
        values = []
        for index in range(raw.FPDF_GetXFAPacketCount(self._pdf)):
            size = ctypes.c_ulong()
            raw.FPDF_GetXFAPacketContent(self._pdf, index, None, 0, size)
            packet = ctypes.create_string_buffer(size.value)
            raw.FPDF_GetXFAPacketContent(self._pdf, index, packet, size.value, size)
            if b"<xfa:datasets" in packet.raw:
                values += _xfa_values(packet.raw)
        return values

    def _text(self, annotation: Any) -> str:
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind not in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
            return ""
        if raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN_FLAGS:
            return ""
        if kind == raw.FPDF_ANNOT_FREETEXT:
            return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        # This loads every field, so it is put off until a page has one.
        self._handle = self._handle or raw.FPDFDOC_InitFormFillEnvironment(self._pdf, self._config)
        return _field_text(self._handle, annotation)


def _field_text(*field: Any) -> str:
    """Return what a form field shows. `field` is the form's handle and the annotation."""
    kind = raw.FPDFAnnot_GetFormFieldType(*field)
    if kind < 0:  # some programs that join or save PDFs lose the list of fields
        value = _string(raw.FPDFAnnot_GetStringValue, field[1], b"V")
        return "" if value == "Off" else value
    if kind in _BOXES:
        if (state := _string(raw.FPDFAnnot_GetStringValue, field[1], b"AS")) in ("", "Off"):
            return ""
        # The name is included, because the value is "Yes" whichever box was ticked.
        return f"{_string(raw.FPDFAnnot_GetFormFieldName, *field)}: {state}"
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(*field))
        if chosen := [n for n in options if raw.FPDFAnnot_IsOptionSelected(*field, n)]:
            return "\n".join(_string(raw.FPDFAnnot_GetOptionLabel, *field, n) for n in chosen)
    elif (
        kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(*field) & _PASSWORD
    ):
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, *field)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    """Call a PDFium getter twice, for the size and then for the UTF-16 string, and decode that."""
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _xfa_values(packet: bytes) -> list[str]:
    """Return the text of each element under `xfa:data`."""
    pieces: list[str] = []
    path: list[str] = []

    def end(name: str) -> None:
        pieces.append("\0")
        path.pop()

    parser = Parser(lambda text: pieces.append(text) if path[1:3].count("xfa:data") else None)
    parser.expat.StartElementHandler = lambda name, _: path.append(name)
    parser.expat.EndElementHandler = end
    with reporting_xml_errors():
        parser.expat.Parse(packet, True)
    return list(filter(None, map(str.strip, "".join(pieces).split("\0"))))
