"""The XML elements that `link_editions` takes as units by default."""

USUAL_ELEMENTS = ("p", "ab")
