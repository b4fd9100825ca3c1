"""The word lists by which a person's name is told from other words."""

_PERSONAL_GREETINGS = """dear dearest hello hi hey greetings good.morning good.afternoon
good.evening good.day hallo liebe lieber sehr.geehrte sehr.geehrter guten.tag bonjour cher chère
salut hola estimado estimada querido querida olá prezado prezada caro cara ciao gentile egregio
beste geachte hej witaj szanowny szanowna merhaba sayın здравствуйте привет уважаемый уважаемая
дорогой дорогая"""
_TITLES = "mr mrs ms miss mx dr prof herr frau mme monsieur madame sr sra señor señora sig"
_ROLES = """customer client user member subscriber holder owner team friend colleague sir madam
winner beneficiary homeowner reader guest consumer marketer seeker professional partner candidate
applicant student citizen resident traveler traveller shopper buyer seller investor visitor
registrant taxpayer employee webmaster administrator manager director president ceo department
resource community millionaire entrepreneur folk kunde kundin cliente"""
_OTHER_WORDS = """valued beloved one all there everyone everybody account my our the and or to you
your we i it this me at am is are i'm i've we're we've it's you're you've please hurry sorry thanks
thank today now finally urgent yes no well however also again back re fw fwd recipient redacted
gentlemen ladies guys baby sweetie darling honey cuz wassup"""
_OPENERS = """a an as by for from if in of on with how what when where why who not so ok okay oh heh
wow look need get buy find save win won free new fast first second next last actually clearly
sometimes sincerely unfortunately fortunately recently currently honestly basically anyway besides
meanwhile otherwise still then therefore yesterday tomorrow remember online best good great more"""
_GIVEN_NAMES = """aaron adam ahmed alan alex alexander ali alice amanda amy ana andrea andrew andy
angela ann anna anne anthony antonio ashley barbara ben betty bob brenda brian carlos carol
catherine charles chris christine christopher cynthia dan daniel danny dave david debbie deborah
dennis diana diane donald donna edward elena elizabeth emily emma eric erin fatima gary george greg
hannah hans heather helen henry ian ivan jack jacob james jane janet jason jean jeff jennifer jerry
jessica jim joe john jon jonathan jose joseph joshua juan julia julie justin karen kate kathy keith
kelly ken kevin kim larry laura linda lisa luis margaret maria marie martin mary matt matthew
melissa michael michelle mike mohammed muhammad nancy nicole olga olivia pamela patricia patrick
paul pedro peter pierre priya rachel rahul rebecca richard robert ronald ruth ryan sam samuel sandra
sara sarah scott sharon sophie stephanie stephen steve steven susan thomas tim timothy tom tony
william"""

GREETINGS = tuple(greeting.replace(".", " ") for greeting in _PERSONAL_GREETINGS.split())
CALLS = ("attn", "attention", "welcome", "congratulations")
"""Greetings that are followed by a slogan as often as by a name."""
TITLES = frozenset(_TITLES.split())
ROLES = frozenset(role + ending for role in _ROLES.split() for ending in ("", "s"))
"""Words that end a form of address which names nobody, as in "Dear Job Seeker"."""
NOT_NAMES = TITLES.union(ROLES, CALLS, " ".join(GREETINGS).split(), _OTHER_WORDS.split())
OPENERS = frozenset(_OPENERS.split())
"""Words that often open a sentence or slogan. Some are names too, where a greeting says so."""
GIVEN_NAMES = frozenset(_GIVEN_NAMES.split())
"""Common given names, which count even where the place and the capitals prove nothing."""
FEWEST_RECIPIENTS = 3
"""Two recipients may well share a name, so a shared word is trusted only among this many."""
