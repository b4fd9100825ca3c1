"""XML, TEI and HTML: text that has to be taken out of its tags."""
