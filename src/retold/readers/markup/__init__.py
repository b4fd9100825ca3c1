"""XML, TEI, HTML and Word: text that has to be taken out of its tags."""
