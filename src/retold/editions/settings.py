"""What `link_editions` does unless it is told otherwise."""

USUAL_ELEMENTS = ("p", "ab")
