"""Parses style sheets, and finds which of their rules apply to an element.

A selector such as `div > p a` is a list of *steps*. Browsers match those from the right, walking up
the tree. Here they are matched downwards: each element takes the partial matches from its parent
and advances each by at most one step, so no style sheet can make matching slow.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import tinycss2

from retold.readers.markup.styles import LONGEST_CSS, Declaration, declarations_in

_MAX_SELECTORS, _MAX_STEPS, _MAX_MEDIA_DEPTH = 2000, 12, 3
_EVERY_SCREEN = re.compile(r"(?:^|,)\s*(?:only\s+)?(?:screen|all)\s*(?:,|$)|^\s*$", re.IGNORECASE)
_IGNORED_PSEUDO = {"hover", "active", "focus", "visited", "before", "after", "selection"}
"""Pseudo-classes and pseudo-elements that do not style the text of an untouched page."""
_OPERATORS = {
    "=": str.__eq__,
    "~=": lambda value, word: word in value.split(),
    "|=": lambda value, start: f"{value}-".startswith(f"{start}-"),
    "^=": str.startswith,
    "$=": str.endswith,
    "*=": str.__contains__,
}
_NAME = ""
"""The element's name is tested as if it were an attribute of this name."""

Test = tuple[str, str, str]
"""An attribute, an operator and a value."""


class Step(NamedTuple):
    tests: tuple[Test, ...]
    is_child: bool
    """Whether it must be a child of the element that matched the last step, not any descendant."""


class Rule(NamedTuple):
    specificity: tuple[int, int, int]
    steps: tuple[Step, ...]
    declarations: tuple[Declaration, ...]


PartialMatches = frozenset[tuple[int, int]]
"""The rules that an element's ancestors match in part, as each rule's number and next step."""


class StyleSheet:
    def __init__(self, css: str) -> None:
        rules = list(islice(_rules_in(css[:LONGEST_CSS], 0), _MAX_SELECTORS))
        unsupported = (each.name for rule in rules if not rule.steps for each in rule.declarations)
        self.has_unknown_background = any(name.startswith("background") for name in unsupported)
        """Whether an unsupported selector sets a background, so that any text might be on it."""
        self._rules = sorted((r for r in rules if r.steps), key=lambda rule: rule.specificity)
        # Rules are filed under a word that their first step requires, or under "" if there is none.
        self._rules_by_first_word = defaultdict[str, list[tuple[int, int]]](list)
        for number, rule in enumerate(self._rules):
            words = (word for _, operator, word in rule.steps[0].tests if operator in ("=", "~="))
            self._rules_by_first_word[next(words, "")].append((number, 0))

    def applied(
        self, partial_matches: PartialMatches, name: str, attributes: Mapping[str, str]
    ) -> tuple[tuple[Declaration, ...], PartialMatches]:
        """Return the declarations for an element, weakest first, and its children's partial
        matches.
        """
        if not self._rules:
            return (), partial_matches
        values = {key: value.lower() for key, value in attributes.items()} | {_NAME: name}
        words = {"", *values.values(), *" ".join(values.values()).split()}
        matched = set[int]()
        for_children = {(n, s) for n, s in partial_matches if not self._rules[n].steps[s].is_child}
        for number, step in partial_matches.union(
            *(self._rules_by_first_word.get(word, ()) for word in words)
        ):
            steps = self._rules[number].steps
            if all(
                k in values and _OPERATORS[operator](values[k], v)
                for k, operator, v in steps[step].tests
            ):
                if step + 1 < len(steps):
                    for_children.add((number, step + 1))
                else:
                    matched.add(number)
        declarations = (
            each for number in sorted(matched) for each in self._rules[number].declarations
        )
        return tuple(declarations), frozenset(for_children)


@lru_cache(64)
def style_sheet(css: str) -> StyleSheet:
    """Parse a style sheet. It is cached because the messages of a mail campaign share theirs."""
    return StyleSheet(css)


def is_for_every_screen(media: str) -> bool:
    return bool(_EVERY_SCREEN.search(media))


def _rules_in(css: str | list[Any], depth: int) -> Iterator[Rule]:
    for rule in tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule" and (declarations := declarations_in(rule.content)):
            commas = [n for n, token in enumerate(rule.prelude) if token == ","]
            for start, end in zip([-1, *commas], [*commas, None], strict=True):
                if (steps := _steps(rule.prelude[start + 1 : end])) is not None:
                    yield Rule(_specificity(steps), steps, declarations)
        elif rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content:
            media = "".join(str(getattr(token, "value", "?")) for token in rule.prelude)
            if depth < _MAX_MEDIA_DEPTH and is_for_every_screen(media):
                yield from _rules_in(rule.content, depth + 1)


def _steps(selector: list[Any]) -> tuple[Step, ...] | None:
    """Parse one selector.

    Return no steps if it is unsupported, and None if it styles no text of an untouched page.
    """
    steps, tests, is_child, tokens = list[Step](), list[Test](), False, iter(selector)
    is_supported = True
    for token in tokens:
        if token.type == "whitespace" or token == ">":
            if tests:
                steps.append(Step(tuple(tests), is_child))
                tests, is_child = [], False
            is_child |= token == ">"
        elif token.type == "ident":
            tests.append((_NAME, "=", token.lower_value))
        elif token == "*":
            tests.append((_NAME, "^=", ""))
        elif token.type == "hash":
            tests.append(("id", "~=", token.value.lower()))
        elif token == ".":
            tests.append(("class", "~=", getattr(next(tokens, None), "lower_value", "")))
        elif token.type == "[] block" and (test := _attribute_test(token.content)):
            tests.append(test)
        elif token == ":":
            following = next(tokens, None)
            pseudo_class = getattr(following, "lower_value", "")
            if following == ":" or pseudo_class in _IGNORED_PSEUDO:
                return None
            is_supported &= pseudo_class in ("root", "link", "any-link")
            tests.append((_NAME, "=", "html") if pseudo_class == "root" else ("href", "^=", ""))
        else:
            is_supported = False
    steps += [Step(tuple(tests), is_child)] if tests else []
    return tuple(steps) if is_supported and len(steps) <= _MAX_STEPS else ()


def _attribute_test(content: list[Any]) -> Test | None:
    parts = [str(getattr(t, "value", "?")).lower() for t in content if t.type != "whitespace"]
    if len(parts) == 1:
        return parts[0], "^=", ""
    return (parts[0], parts[1], parts[2]) if len(parts) > 2 and parts[1] in _OPERATORS else None


def _specificity(steps: tuple[Step, ...]) -> tuple[int, int, int]:
    tests = [test for step in steps for test in step.tests if test != (_NAME, "^=", "")]
    ids = sum(test[:2] == ("id", "~=") for test in tests)
    names = sum(test[0] == _NAME for test in tests)
    return ids, len(tests) - ids - names, names
