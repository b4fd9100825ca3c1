"""What word processors and e-books have in common, and readers for ODT, RTF and EPUB."""
