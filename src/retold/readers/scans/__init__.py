"""What OCR programs write: ALTO, PAGE XML, ABBYY XML and hOCR."""
