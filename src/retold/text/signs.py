"""Finds the signs that carry meaning: operators, currencies, emoji and raised digits.

With them as tokens, `3x + 7` differs from `3x - 7`. Sentence punctuation and layout are not signs,
so one text in two formats has the same ones. A character that serves both ends, such as the `*` of
`12*4` and of `*stress*`, is judged by its neighbours. Signs come between the words, and change none
of them.
"""

import unicodedata

import numpy as np

from retold.model.arrays import Int32s, Int64s, UInt8s, UInt32s, UInt64s
from retold.runtime.bits import cleared_flags, list_flagged
from retold.runtime.kernel import inner_kernel, kernel, wide
from retold.text.characters import BLANK, DIGIT, LETTER, LINE_BREAK, MARK, OTHER, Classifier

# A character's role chooses the rule that says whether it is a sign. The roles from ALWAYS on are
# operators, next to which a bracket or a minus counts too.
NO_SIGN, POINT, BANG, PRIME, OPEN, CLOSE, RAISED, BULLET = range(OTHER, OTHER + 8)
ALWAYS, PLUS, MINUS, STAR, EQUALS, GREATER, HASH, BAR, TILDE = range(BULLET + 1, BULLET + 10)

_ROLES = {
    character: role
    for characters, role in [
        (".:", POINT),
        ("!", BANG),
        ("'’", PRIME),
        ("([", OPEN),
        (")]", CLOSE),
        ("■□▪▫●○◦◆◇►▸▶❖➢➣➤➔∙◼◾", BULLET),
        ("%‰‱&@/^§′‼⁉〽", ALWAYS),
        ("+", PLUS),
        ("-‐‒–", MINUS),
        ("*", STAR),
        ("=", EQUALS),
        (">", GREATER),
        ("#", HASH),
        ("|", BAR),
        ("~", TILDE),
        ("¬\ufffc\ufffd\u2800", NO_SIGN),  # a scanner's hyphen; what stands for a gap or an error
    ]
    for character in characters
}
_ONE_FORM = str.maketrans("‐‒–−'’", "----′′")
_TABLE_RULES, _SKIN_TONES = range(0x2500, 0x25A0), range(0x1F3FB, 0x1F400)
_RULE_LENGTH = 4
_FULL_STOP, _COLON, _SEMICOLON, _ARTICLE = map(ord, ".:;a")
_SQUARE_OPEN, _SQUARE_CLOSE = map(ord, "[]")
_LONGEST_FACTORIAL = 3
"""The most digits before the `!` of a factorial. After a year, it ends a sentence."""
_FIRST_CYRILLIC = 0x400
"""Formulas are written in Latin and Greek letters. Chinese sets every bracket next to a word."""
# Open brackets are a stack in one number, with two bits for each of the innermost 30.
_ROUND, _SQUARE, _SIGN_BRACKET = 1, 2, 3
_BRACKET_STACK_MASK = (1 << 60) - 1


def role_of(character: str) -> int:
    form = unicodedata.decomposition(character)
    if form.startswith(("<wide>", "<small>")):
        character = unicodedata.normalize("NFKC", character)
    category = unicodedata.category(character[0])
    if character in _ROLES:
        return _ROLES[character]
    if category == "No" and form.startswith(("<super>", "<sub>")):
        return RAISED
    is_sign = category in ("Sm", "Sc", "So") or ord(character[0]) in _SKIN_TONES
    return ALWAYS if is_sign and ord(character[0]) not in _TABLE_RULES else NO_SIGN


_CLASSIFIER = Classifier(role_of)


def find_signs(codes: UInt32s, kinds: UInt8s, bounds: Int64s) -> Int32s:
    """Returns the positions of the signs in `codes`, ascending.

    `kinds` are those of `characters.py`. Text t has `bounds[t]` to `bounds[t + 1]`, and ends with
    code 0.
    """
    roles, flags = _CLASSIFIER.kinds_of(codes), cleared_flags(len(codes))
    positions = np.empty(len(codes), np.int32)
    positions = positions[: _list_candidates(roles, kinds, flags, flags.view("<u8"), positions)]
    signs = np.empty_like(positions)
    return signs[: _keep_signs(codes, kinds, roles, bounds, positions, signs)]


def key_of(sign: str) -> str:
    """Returns the form in which a sign is compared.

    No word has such a key: a raised digit stays raised, and ™ does not become letters.
    """
    standard = unicodedata.normalize("NFKC", sign)
    return sign if any(map(str.isalnum, standard)) else standard.translate(_ONE_FORM)


@kernel
def _list_candidates(
    roles: UInt8s, kinds: UInt8s, flags: UInt8s, flag_words: UInt64s, positions: Int32s
) -> int:
    """Lists in `positions` the characters that may be signs, and returns how many.

    A full stop or colon is flagged only before a digit, so most are ruled out here, in a loop that
    vectorises. `flag_words` is `flags` viewed as 64-bit numbers.
    """
    for position in range(len(roles) - 1):
        role, is_before_digit = roles[position], kinds[position + 1] == DIGIT
        flags[position] = (role > POINT) | ((role == POINT) & is_before_digit)
    return list_flagged(flag_words, wide(0), positions)


@kernel
def _keep_signs(
    codes: UInt32s, kinds: UInt8s, roles: UInt8s, bounds: Int64s, positions: Int32s, signs: Int32s
) -> int:
    """Copies to `signs` those of the candidate `positions` that are signs, and returns how many.

    In `- 3x + 7 (twice)`, only the `+` is one. A run of one character, such as `==`, is judged as a
    whole, but brackets one by one. `_is_sign` judges by the neighbours. This loop adds what needs a
    memory: the bars of a table's row, the partner of a closing bracket, and the bullets and quote
    marks that open a line. The cost is linear in the text.
    """
    count = end = line_end = 0
    text = brackets = 0  # two bits for each bracket that is open in this text
    margin = -1  # the last bullet or quote mark that opened a line
    in_table = False
    for start in positions:
        if start < end:
            continue
        role, end = roles[start], start + 1
        is_bracket = role in (OPEN, CLOSE)
        while codes[end] == codes[start] and not is_bracket:
            end += 1
        # Position -1 holds the last text's code 0, and so serves as the edge of the first.
        left, right = _past_blanks(kinds, start - 1, -1), _past_blanks(kinds, end, 1)
        opens_line = _is_line_edge(codes, kinds, left) or left == margin
        if role == BAR and start >= line_end:
            line_end = _end_of_line(codes, kinds, end)
            in_table = opens_line and roles[_past_blanks(kinds, line_end - 1, -1)] == BAR
        after_sign = count > 0 and signs[count - 1] == left
        follows_sign = after_sign and roles[left] >= ALWAYS
        if role == BAR and in_table:
            continue
        is_sign = _is_sign(codes, kinds, roles, start, end, left, right, opens_line, follows_sign)
        while start >= bounds[text + 1]:
            text, brackets = text + 1, 0
        if role == OPEN:
            is_sign |= after_sign and left == start - 1
            kind = _SIGN_BRACKET if is_sign else _SQUARE if codes[start] == _SQUARE_OPEN else _ROUND
            brackets = (brackets << 2 | kind) & _BRACKET_STACK_MASK
        elif role == CLOSE:  # as its partner is, unless they differ: (0, 1]
            kind, brackets = brackets & 3, brackets >> 2
            is_sign |= kind == _SIGN_BRACKET or (kind == _ROUND and codes[start] == _SQUARE_CLOSE)
        elif role == MINUS and end == start + 1 and not opens_line:
            is_operand = _ends_operand(codes, kinds, roles, left) or (
                after_sign and roles[left] > BANG
            )
            is_sign |= is_operand and _starts_operand(codes, kinds, roles, right)
        if is_sign:
            for position in range(start, end):
                signs[count] = position
                count += 1
        elif opens_line and role >= BULLET:
            margin = end - 1
    return count


@inner_kernel
def _is_sign(
    codes: UInt32s,
    kinds: UInt8s,
    roles: UInt8s,
    start: int,
    end: int,
    left: int,
    right: int,
    opens_line: bool,
    follows_sign: bool,
) -> bool:
    """Whether the run of one character from `start` to `end` is a sign, to judge by its neighbours.

    `left` and `right` are the nearest positions that are not blank. `opens_line` says that the run
    is the first thing on its line but for bullets and quote marks, and `follows_sign` that `left`
    is an operator.
    """
    role, length = roles[start], end - start
    before, after = kinds[start - 1], kinds[end]
    if role in (ALWAYS, RAISED):
        return True
    if role == POINT:  # 1.5, 2:3 and .5, but not a sentence's end
        bare = codes[start] == _FULL_STOP and (before == BLANK or opens_line or follows_sign)
        return length == 1 and (before == DIGIT or bare)
    if role == BANG:  # a != b, !ready and 5!
        is_not = before <= LINE_BREAK or follows_sign or roles[start - 1] == OPEN
        is_not &= after == LETTER or (roles[end] == OPEN and codes[end] != _SQUARE_OPEN)
        is_factorial = length == 1 and _ends_factorial(codes, kinds, roles, start - 1)
        return bool(roles[end] == EQUALS or is_not or is_factorial)
    if role == PRIME:  # f'(x) and y' = 0, but not o' the hill
        in_formula = length > 1 or roles[end] == OPEN or roles[right] >= ALWAYS
        return in_formula and _is_variable(codes, kinds, roles, start - 1)
    if role in (OPEN, CLOSE):
        eyes = codes[start - 2 if start > 1 and roles[start - 1] == MINUS else start - 1]
        if eyes in (_COLON, _SEMICOLON) and after < DIGIT:
            return True  # :) and :-(
        if role == CLOSE:
            return _is_operator(codes, kinds, roles, end, right)
        is_call = before >= DIGIT and codes[start - 1] < _FIRST_CYRILLIC
        return bool(follows_sign or is_call or (codes[start] == _SQUARE_OPEN and after == DIGIT))
    closes_line = _is_line_edge(codes, kinds, right)
    spaced_before, spaced_after = left < start - 1 or opens_line, right > end or closes_line
    if role == BULLET:
        return not opens_line or closes_line
    if role == GREATER:  # in a mail, it quotes a line
        return not opens_line or (length == 1 and after == DIGIT)
    if length >= _RULE_LENGTH:
        return False
    if role == PLUS:
        is_corner = _is_table_rule(roles, end, 1) or _is_table_rule(roles, start - 1, -1)
        return not is_corner and not (opens_line and spaced_after)
    if role == EQUALS:
        return length == 1 or not (opens_line or closes_line)
    if role == HASH:
        return before >= MARK or (length == 1 and after >= DIGIT)
    if role == TILDE:
        return length == 1
    if role == BAR:
        is_rule = _is_table_rule(roles, end, 1) or _is_table_rule(roles, start - 1, -1)
        return not is_rule and (length == 2 or not (spaced_before and spaced_after))
    if role == STAR:
        has_left = kinds[left] >= MARK or roles[left] == CLOSE
        has_right = kinds[right] >= DIGIT or (length == 1 and roles[right] >= OPEN)
        has_right &= roles[right] != CLOSE and roles[right] != STAR
        is_pointer = follows_sign and after == LETTER
        return is_pointer or (
            not opens_line and has_left and has_right and spaced_before == spaced_after
        )
    return length == 1 and _is_minus(
        codes, kinds, roles, start, left, right, opens_line, follows_sign
    )


@inner_kernel
def _is_minus(
    codes: UInt32s,
    kinds: UInt8s,
    roles: UInt8s,
    start: int,
    left: int,
    right: int,
    opens_line: bool,
    follows_sign: bool,
) -> bool:
    """Whether the `-` at `start` is a minus or part of `->` or `-=`: no hyphen, dash or bullet."""
    before, after = kinds[start - 1], kinds[start + 1]
    if roles[start + 1] == GREATER or roles[start + 1] == EQUALS:
        return True
    if follows_sign and kinds[right] >= DIGIT:
        return bool(before == BLANK or roles[left] != PLUS)  # but C++-style
    if before >= MARK:  # 3x-7, a-b and the grade A-, but not e-mail or pre- and post-war
        is_variable = before == LETTER and kinds[start - 2] != LETTER and kinds[start - 2] != MARK
        return bool(is_variable and (after != LETTER or kinds[start + 2] < MARK))
    is_number = after == DIGIT or roles[start + 1] == ALWAYS
    is_number |= codes[start + 1] == _FULL_STOP and kinds[start + 2] == DIGIT
    is_operand = after == LETTER or roles[start + 1] == OPEN
    stands_apart = opens_line or before == BLANK or roles[start - 1] == OPEN
    return bool(
        (is_number and before <= LINE_BREAK) or (is_operand and stands_apart and not opens_line)
    )


@inner_kernel
def _is_variable(codes: UInt32s, kinds: UInt8s, roles: UInt8s, position: int) -> bool:
    """Whether this is a small letter alone or after a number: x and 3x, but not the t of don't."""
    if not (97 <= codes[position] <= 122 or 0x3B1 <= codes[position] <= 0x3C9):
        return False
    stands_alone = kinds[position - 1] not in (LETTER, MARK) and roles[position - 1] != PRIME
    return bool(stands_alone and kinds[position + 1] not in (LETTER, MARK))


@inner_kernel
def _ends_operand(codes: UInt32s, kinds: UInt8s, roles: UInt8s, position: int) -> bool:
    return bool(kinds[position] == DIGIT) or _is_variable(codes, kinds, roles, position)


@inner_kernel
def _starts_operand(codes: UInt32s, kinds: UInt8s, roles: UInt8s, position: int) -> bool:
    """Whether a number, variable or bracket starts here. An `a` before a word is the article."""
    if codes[position] == _ARTICLE and kinds[_past_blanks(kinds, position + 1, 1)] == LETTER:
        return False
    return bool(roles[position] == OPEN) or _ends_operand(codes, kinds, roles, position)


@inner_kernel
def _ends_factorial(codes: UInt32s, kinds: UInt8s, roles: UInt8s, position: int) -> bool:
    """Whether a short number or a variable ends here, so that a `!` after it is a factorial."""
    first = position
    while kinds[first] == DIGIT:
        first -= 1
    return 0 < position - first <= _LONGEST_FACTORIAL or _is_variable(codes, kinds, roles, position)


@inner_kernel
def _is_operator(codes: UInt32s, kinds: UInt8s, roles: UInt8s, end: int, right: int) -> bool:
    """Whether what follows a closing bracket applies to all that is in it."""
    role = roles[right]
    if role == STAR:  # not the end of *(stress)*
        operand = _past_blanks(kinds, right + 1, 1)
        is_even = (right > end) == (operand > right + 1)
        return is_even and (kinds[operand] >= DIGIT or roles[operand] == OPEN)
    return role in (ALWAYS, RAISED)


@inner_kernel
def _is_table_rule(roles: UInt8s, position: int, step: int) -> bool:
    """Whether a table's rule (`--`, `==` or `:-`) starts here and runs in the direction `step`."""
    is_line = roles[position] == MINUS or roles[position] == EQUALS or roles[position] == POINT
    return bool(is_line and (roles[position + step] == MINUS or roles[position + step] == EQUALS))


@inner_kernel
def _past_blanks(kinds: UInt8s, position: int, step: int) -> int:
    while kinds[position] == BLANK:
        position += step
    return position


@inner_kernel
def _end_of_line(codes: UInt32s, kinds: UInt8s, position: int) -> int:
    while not _is_line_edge(codes, kinds, position):
        position += 1
    return position


@inner_kernel
def _is_line_edge(codes: UInt32s, kinds: UInt8s, position: int) -> bool:
    """Whether this is a line break, or the separator between two texts."""
    return bool(kinds[position] == LINE_BREAK or codes[position] == 0)
