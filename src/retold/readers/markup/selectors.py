"""Style sheets, and which of their rules apply to an element.

Selectors are followed downwards, one step for each element, so no sheet can make that slow.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import tinycss2

from retold.readers.markup.styles import LONGEST_CSS, Declaration, declarations_in

_MOST_SELECTORS, _MOST_STEPS, _DEEPEST_MEDIA = 2000, 12, 3
_EVERY_SCREEN = re.compile(r"(?:^|,)\s*(?:only\s+)?(?:screen|all)\s*(?:,|$)|^\s*$", re.IGNORECASE)
_NOT_AT_REST = {"hover", "active", "focus", "visited", "before", "after", "selection"}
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
    """Of the element that met the step before. Otherwise any descendant will do."""


class Rule(NamedTuple):
    specificity: tuple[int, int, int]
    steps: tuple[Step, ...]
    declarations: tuple[Declaration, ...]


Awaited = frozenset[tuple[int, int]]
"""The rules that an element's ancestors have begun to meet, each with its next step."""


class StyleSheet:
    def __init__(self, css: str) -> None:
        rules = list(islice(_rules_in(css[:LONGEST_CSS], 0), _MOST_SELECTORS))
        unfollowed = (each.name for rule in rules if not rule.steps for each in rule.declarations)
        self.has_unknown_background = any(name.startswith("background") for name in unfollowed)
        """A selector that is not followed sets a background, so any text might be on it."""
        self._rules = sorted((r for r in rules if r.steps), key=lambda rule: rule.specificity)
        self._starting = defaultdict[str, list[tuple[int, int]]](list)
        for number, rule in enumerate(self._rules):
            words = (word for _, how, word in rule.steps[0].tests if how in ("=", "~="))
            self._starting[next(words, "")].append((number, 0))

    def applied(
        self, awaited: Awaited, name: str, attributes: Mapping[str, str]
    ) -> tuple[tuple[Declaration, ...], Awaited]:
        """What the rules say of an element, the weakest first; and what its children may meet."""
        if not self._rules:
            return (), awaited
        given = {key: value.lower() for key, value in attributes.items()} | {_NAME: name}
        words = {"", *given.values(), *" ".join(given.values()).split()}
        met = set[int]()
        onward = {(n, s) for n, s in awaited if not self._rules[n].steps[s].is_child}
        for number, step in awaited.union(*(self._starting.get(word, ()) for word in words)):
            steps = self._rules[number].steps
            if all(k in given and _OPERATORS[how](given[k], v) for k, how, v in steps[step].tests):
                if step + 1 < len(steps):
                    onward.add((number, step + 1))
                else:
                    met.add(number)
        declarations = (each for number in sorted(met) for each in self._rules[number].declarations)
        return tuple(declarations), frozenset(onward)


@lru_cache(64)
def style_sheet(css: str) -> StyleSheet:
    """The messages of a campaign share theirs."""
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
            if depth < _DEEPEST_MEDIA and is_for_every_screen(media):
                yield from _rules_in(rule.content, depth + 1)


def _steps(selector: list[Any]) -> tuple[Step, ...] | None:
    """Empty if the selector is not followed, and None if it styles no text of a page at rest."""
    steps, tests, is_child, tokens = list[Step](), list[Test](), False, iter(selector)
    is_followed = True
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
            if following == ":" or pseudo_class in _NOT_AT_REST:
                return None
            is_followed &= pseudo_class in ("root", "link", "any-link")
            tests.append((_NAME, "=", "html") if pseudo_class == "root" else ("href", "^=", ""))
        else:
            is_followed = False
    steps += [Step(tuple(tests), is_child)] if tests else []
    return tuple(steps) if is_followed and len(steps) <= _MOST_STEPS else ()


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
