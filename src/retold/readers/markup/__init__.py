"""XML, TEI, and HTML with its styles: text that has to be taken out of its tags."""
