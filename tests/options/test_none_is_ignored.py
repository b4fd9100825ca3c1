"""No option is silently ignored: each that a function takes is read by its job, or refused."""

import shutil
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec
import pytest
from cipher import Bilingual
from drawings import drawing, saved
from mails import mail
from samples import page, tei, zipped
from typed_options import with_options

import retold
from retold.api import jobs
from retold.model.option import declared
from retold.options.given import Options

TEXT = "a light is only a promise that somebody is awake and will not sleep before the dawn"
FILES, A, B = Path("files"), Path("files/a.xml"), Path("files/b.html")
_numbers = count()


def new_index(**options):
    index = retold.Index(f"index{next(_numbers)}")
    index.add(FILES, **options)
    return index


def asked(method):
    """A call may only repeat a fixed option, so that one is given to the first `add` too."""

    def ask(**options):
        fixed = {name: value for name, value in options.items() if name in (*jobs.FIXED, "model")}
        return getattr(new_index(**fixed), method)(FILES, **options)

    return ask


def store(**options):
    opened = retold.mail.open_store(f"store{next(_numbers)}", **options)
    opened.add([mail(TEXT), mail(f"{TEXT} again")])
    return opened


def project():
    retold.link_editions(TEXT, TEXT, project="project")
    return retold.EditionProject("project")


CALLS = {
    "align": lambda **options: list(retold.align(FILES, **options)),
    "trace": lambda **options: retold.trace(FILES, **options).copying,
    "dedup": lambda **options: retold.dedup(FILES, **options).pairs,
    "trim": lambda **options: retold.trim(FILES, **options),
    "decontaminate": lambda **options: retold.decontaminate(FILES, **{"against": A} | options),
    "check": lambda **options: retold.check(FILES, **options),
    "minhash": lambda **options: retold.minhash(FILES, **options),
    "read": lambda **options: list(retold.read(FILES, **options)),
    "compare": lambda **options: retold.compare(A, B, **options),
    "link_editions": lambda **options: retold.link_editions(A, FILES, **options),
    "EditionProject.export": lambda **options: project().export("links.csv", **options),
    "dedup_images": lambda **options: retold.dedup_images(Path("pictures"), **options).pairs,
    "tile": lambda **options: retold.tile(TEXT, TEXT, **options),
    "highlight": lambda **options: retold.highlight(f"<p>{TEXT}</p>", TEXT, **options),
    "shingle_cloud": lambda **options: retold.shingle_cloud(TEXT, TEXT, **options),
    "regions": lambda **options: retold.regions(TEXT, TEXT, **options),
    "Index.add": lambda **options: new_index(**options).query(FILES),
    "Index.query": asked("query"),
    "Index.similar": asked("similar"),
    "mail.read": lambda **options: retold.mail.read(Path("mails"), **options),
    "mail.open_store": store,
    "Store.add": lambda **options: store().add(Path("mails"), **options),
    "Store.similar": lambda **options: store().similar(**options),
    "Store.find": lambda **options: store().find("promise", **options),
    "Store.campaigns": lambda **options: store().campaigns(**options),
}
HAND_ON = ("Index.__init__", "serve", "review_editions")
"""Their options are defaults for an index's methods, or are tried by the tests of the servers."""
ONLY_FOR_REDIS = ("prefix", "disposable")
SAMPLES = {
    "against": A,
    "against_field": "text",
    "after": A,
    "prefer": "longest",
    "ignore": TEXT,
    "only_pairs": [("a.xml", "b.html")],
    "series": "title",
    "show_field": "title",
    "model": Bilingual(),
    "date_field": "title",
    "exclude": "files/a.xml",
    "text_field": ["text", "title"],
    "id_field": "",
    "encoding": "utf-8",
    "format": "text",
    "metadata": Path("about.csv"),
    "set_aside": Path("set-aside.json"),
    "split": "p",
    "element": "p",
    "start_tags": ["<body>"],
    "omit_tags": [{"start": "<note>", "end": "</note>"}],
    "word_pattern": r"\w+",
    "break_before_patterns": ["'"],
    "break_after_patterns": ["'"],
    "replacement_patterns": [("vv", "w")],
    "stop_words": ["the"],
    "lemmas": {"is": "be"},
    "stem": "english",
    "magic_words": ["gap"],
    "memory": "2G",
    "work_dir": "work",
    "project": "project",
    "copies": "copies",
    "source_ip": "192.0.2.1",
    "sender": "example.org",
    "max_depth": 50,
    "max_pairs": 1000,
}
NEEDS = {
    "against_field": {"against": A},
    "preprocess_first": {"preprocess": "simple"},
    **{
        name: {"method": method}
        for method, table_of_method in jobs.METHOD_OPTIONS.items()
        for name in table_of_method
    },
    "model": {"preset": "meaning"},
}
_FAILING = ("strict", "text_field", "split", "element")
"""Some of the inputs cannot be read so."""
# These functions read every option, whether or not it has any effect, so they do not count.
_NOT_A_USE = (
    "__post_init__",
    "uses_option",
    "refuse_other_defaults",
    "_overridden",
    "changed_settings",
)


def name_of(function):
    is_mail = function.__module__.endswith("mail") and "." not in function.__qualname__
    return "mail." * is_mail + function.__qualname__


def sample(name, option):
    if option.takes == "Pictures":
        return Path("pictures/a.jpg")
    if name in SAMPLES:
        return SAMPLES[name]
    usual = {bool: not option.default, int: 4, float: 0.5}
    return (
        next((c for c in option.choices if c != option.default), None) or usual[option.plain_kind]
    )


@pytest.fixture
def inputs(in_tmp_path):
    rows = f"id,text,title\n1,{TEXT},One\n2,{TEXT},Two\n"
    for name, data in {
        A: tei(f"<p>{TEXT}<note>a note</note></p>"),
        B: page(TEXT),
        "files/c.csv": rows,
        "files/d.zip": zipped({"d.txt": TEXT}),
        "files/empty.pdf": b"%PDF-",
        "about.csv": "id,title\nfiles/a.xml,A\n",
        "set-aside.json": "{}",
        "pictures/a.jpg": saved(drawing(1)),
        "pictures/b.jpg": b"\xff\xd8\xff",
        "mails/1.eml": mail(TEXT),
        "mails/2.eml": b"\0",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    shutil.copy("pictures/a.jpg", "pictures/c.jpg")


@pytest.fixture
def consulted(monkeypatch):
    """The options that a job has asked for, in a settings struct or by name, and found set."""
    names, by_name, start = set(), Options.__getitem__, Options.__init__

    class Values(dict):
        def get(self, name, default=None):
            names.update([name] if name in self else [])
            return super().get(name, default)

    def started(given, *arguments):
        start(given, *arguments)
        given.values = Values(given.values)

    def item(given, name):
        given.values.get(name)
        return by_name(given, name)

    def watch(kind, name):
        slot, usual = vars(kind)[name], getattr(kind(), name)

        def read(settings):
            value = slot.__get__(settings)
            if value != usual and sys._getframe(1).f_code.co_name not in _NOT_A_USE:
                names.add(name)
            return value

        monkeypatch.setattr(kind, name, property(read))

    monkeypatch.setattr(Options, "__init__", started)
    monkeypatch.setattr(Options, "__getitem__", item)
    for kind in msgspec.Struct.__subclasses__():
        if "OptionSpec(" in repr(kind.__annotations__):
            for name in kind.__struct_fields__:
                watch(kind, name)
    return names


def ignored_by(call, table, consulted):
    for name, option in table.items():
        # Other tests start a cluster and a Redis, and read settings files.
        if option.keyword and name not in ("cluster", "config", *ONLY_FOR_REDIS):
            needs = {key: value for key, value in NEEDS.get(name, {}).items() if key in table}
            needs = {} if needs.get("method") and table is not jobs.COMPARE else needs
            consulted.clear()
            with suppress(*[retold.InputError] * (name in _FAILING)):
                call(**needs, **{name: sample(name, option)})
            if name not in consulted:
                yield name


FUNCTIONS = {name_of(function): function.options for function in with_options()}


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {*HAND_ON}))
def test_the_job_looks_at_every_option(name, consulted):
    assert list(ignored_by(CALLS[name], FUNCTIONS[name], consulted)) == []


def test_an_option_that_nothing_reads_is_caught(consulted):
    table = declared(jobs.DedupSettings)

    def job(**options):
        return Options(options, table).settings(jobs.DedupSettings).threshold

    assert set(ignored_by(job, table, consulted)) == table.keys() - {"threshold"}


def test_an_index_holds_no_default_that_no_method_takes():
    taken = jobs.INDEX_QUERY | jobs.INDEX_SIMILAR
    assert jobs.INDEX.keys() - taken.keys() == {"config", "data_directory", "document_queue"}
