"""An index's word rules, and a test of whether they still act as when the index was written."""

import zlib
from functools import cached_property

import msgspec

from retold.index.settings import IndexSettings
from retold.text.tokeniser import tokenise

# Indexes store what this hashes to, so a change to it has every index rebuilt.
_PROBE = (
    "Running generously, the university's organisers added 12 skies; dying news, past emergencies. "
    "Häuser größer Straße aufeinanderfolgenden maîtresses continuellement chiquitas abbandonarlo "
    "lichamelijkheden kvinnornas talojen książkami İstanbul'daki книгами ΟΔΥΣΣΕΎΣ "
    "בְּרֵאשִׁית الكتابات लड़कियों 源氏物語 ｆｕｌｌ ﬁnal loue ſhall vvith com-\nmon "
    "сорy كتابي یک IŞIK ภาษาไทย ひらがな GATTACAGATTACAGATTACAGATTACAGATTACA "
    "3x-7=22 *12*4* C++ C# (-5.0%) 10² €9 👍🏽 :) e-mail\n- | a |"
)


class Tokeniser:
    def __init__(self, settings: IndexSettings) -> None:
        self._align = settings.align
        self.rules = settings.align.word_rules(settings.text)

    @cached_property
    def probe(self) -> int:
        """A checksum of the tokens of a fixed text.

        It changes if another release of retold, of the stemmer or of Unicode tokenises that text
        otherwise.
        """
        untagged = msgspec.structs.replace(self.rules.settings, start_tags=(), omit_tags=())
        rules = self._align.word_rules(untagged).with_signs()
        tokens = tokenise([_PROBE], rules, rejoin_hyphens=True)
        return zlib.crc32(tokens.vocabulary.hashes[tokens.words].astype("<u8").data)
