"""Reads the output of OCR programs: ALTO, PAGE XML, ABBYY XML and hOCR."""
