"""Reads the files of word processors, and e-books: DOCX, ODT, RTF and EPUB."""
