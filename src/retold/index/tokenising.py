"""An index's word rules, and a probe that shows whether they still act as they did."""

import zlib
from functools import cached_property

import msgspec

from retold.text.rules import WordRules
from retold.text.settings import TextSettings
from retold.text.tokeniser import tokenise

# Indexes store what this hashes to, so a change to it has every index rebuilt.
_PROBE = (
    "Running generously, the university's organisers added 12 skies; dying news, past emergencies. "
    "Häuser größer Straße aufeinanderfolgenden maîtresses continuellement chiquitas abbandonarlo "
    "lichamelijkheden kvinnornas talojen książkami İstanbul'daki книгами ΟΔΥΣΣΕΎΣ "
    "בְּרֵאשִׁית الكتابات लड़कियों 源氏物語 ｆｕｌｌ ﬁnal loue ſhall vvith com-\nmon "
    "сорy كتابي یک IŞIK ภาษาไทย ひらがな "
    "3x-7=22 *12*4* C++ C# (-5.0%) 10² €9 👍🏽 :) e-mail\n- | a |"
)


class Tokeniser:
    def __init__(self, settings: TextSettings) -> None:
        self.rules = WordRules(settings)

    @cached_property
    def probe(self) -> int:
        untagged = msgspec.structs.replace(self.rules.settings, start_tags=(), omit_tags=())
        tokens = tokenise([_PROBE], WordRules(untagged).with_signs(), rejoin_hyphens=True)
        return zlib.crc32(tokens.vocabulary.hashes[tokens.words].astype("<u8").data)
