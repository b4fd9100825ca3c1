"""Finds the targets of links in Markdown, which a reader of the page does not see."""

import re

EXTENSIONS = (".md", ".markdown")
_TITLE = r"""(?:[ \t]++(?:"[^"\n]*+"|'[^'\n]*+'))?"""
_TARGET = re.compile(
    # Code is matched so as to pass over it, since `a[i](x)` is no link there.
    r"^[ \t]*+(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*+(?P=fence)|\Z)|`[^`\n]++`"
    r"|(?:\A|\n\r?\n)(?:(?: {4}|\t)(?![ \t]*+(?:[-*+]|\d+\.) )[^\n]*+\n)*"
    r"(?: {4}|\t)(?![ \t]*+(?:[-*+]|\d+\.) )[^\n]*+"
    rf"|(?<!\\)\]\((?P<inline>(?:<[^<>\n]*+>|(?:[^\s()]|\([^\s()]*+\))++){_TITLE})\)"
    rf"|^ {{0,3}}(?P<definition>\[(?!\^)[^\[\]\n]++\]:[ \t]*+(?=\S*?[./#])\S++{_TITLE})"
    r"(?=[ \t\r]*+$)",
    re.MULTILINE,
)


def without_link_targets(text: str) -> str:
    """Replace the targets of links and pictures by spaces, so that offsets still fit the file."""
    return _TARGET.sub(_blanked, text)


def _blanked(match: re.Match[str]) -> str:
    target = match["inline"] or match["definition"]
    return match[0].replace(target, " " * len(target)) if target else match[0]
