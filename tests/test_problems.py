"""Problems carry their facts, and each reader gets them in its own terms."""

import ast
import pickle
import re
from functools import reduce
from pathlib import Path

import msgspec
import pytest

import retold
from retold.cli.console import in_flags, running
from retold.model import problems
from retold.model.errors import DamagedError, InputError, LimitError, UnknownDocumentError
from retold.model.problems import (
    Command,
    Limit,
    Message,
    MissingColumn,
    Option,
    advice,
    in_report,
    worded,
)
from retold.web.messages import in_request

SOURCE = Path(retold.__file__).parent
NO_FLAGS_OF_OURS = {"--link", "--noent", "--memory-limit"}  # of CSS, xmllint and Dask
LOOKS_LIKE_A_TERM = "--max-depth {0} %s max_depth=.xml"


def strings_of(path):
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant))
    return [node for node in constants if isinstance(node.value, str) and node not in docstrings]


def test_only_the_command_line_names_flags():
    found = [
        f"{path.relative_to(SOURCE)}:{node.lineno}: {flag}"
        for path in SOURCE.rglob("*.py")
        if path.relative_to(SOURCE).parts[0] != "cli"
        if path.name != "terminal.py"  # views that only the command line draws
        for node in strings_of(path)
        for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]+|`retold \w+", node.value)
        if flag not in NO_FLAGS_OF_OURS
    ]
    assert found == []


def test_every_option_and_command_that_a_message_names_exists():
    import retold.mail

    source = "".join(path.read_text("utf-8") for path in SOURCE.rglob("*.py"))
    reference = (Path(__file__).parents[1] / "docs/reference.md").read_text("utf-8")
    options = set(re.findall(r'\b(?:Option|Limit)\(\s*"(\w+)"', source))
    options -= {"help", "check_overmatch"}  # every command has one, and only files the other
    assert "max_depth" in options
    assert [name for name in options if in_flags(Option(name)) not in reference] == []
    for name in set(re.findall(r'\bCommand\("([\w ]+)"', source)) | set(problems._CALLS):
        assert f"retold {name}" in reference
        home = retold.mail if name.startswith("mail") else retold
        assert callable(reduce(getattr, Command(name).call.split("."), home))


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (str, "Slow. min_words=3 helps; run Index.add()."),
        (in_flags, "Slow. --min-words 3 helps; run `retold index add`."),
        (in_report, "Slow. The setting min_words = 3 helps."),
        (in_request, 'Slow. "min_words": 3 helps.'),
    ],
)
def test_each_reader_has_its_own_terms(terms, expected):
    step = advice("; run ", Command("index add"))
    message = Message("Slow. ", Option("min_words", 3), " helps", step, ".")
    assert (message if terms is str else worded(message, terms)) == expected


def test_a_limit_has_its_facts_and_leaves_a_name_alone(tmp_path):
    path = tmp_path / LOOKS_LIKE_A_TERM
    path.write_text("<a><a><a><a>deep</a></a></a></a>")
    with pytest.raises(LimitError) as caught:
        list(retold.read(path, max_depth=2))
    error = pickle.loads(pickle.dumps(caught.value))
    fault = f"{path}: its elements nest deeper than the limit of 2"
    assert error.limit == Limit("max_depth", 2)
    assert str(error) == f"{fault}; max_depth= raises it."
    assert worded(error, in_flags) == f"{fault}; --max-depth raises it."
    assert worded(error, in_request) == f"{fault}."


def test_a_skipped_input_is_worded_for_python_and_for_the_command_line(tmp_path, capsys, caplog):
    (tmp_path / "fine.txt").write_text("some words")
    (path := tmp_path / LOOKS_LIKE_A_TERM).write_text("<a><a><a><a>deep</a></a></a></a>")
    with running():
        result = retold.dedup(tmp_path, max_depth=2)
    fault = "its elements nest deeper than the limit of 2"
    assert result.skipped == {str(path): f"{fault}; max_depth= raises it"}
    assert f"Skipped {path}: {fault}; max_depth= raises it." in caplog.messages
    assert f"Skipped {path}: {fault}; --max-depth raises it.\n" in capsys.readouterr().err


@pytest.mark.parametrize(
    "error",
    [
        UnknownDocumentError("x"),
        DamagedError("f", "it is cut short", Message("Run ", Command("index rebuild"))),
        InputError("a: ", MissingColumn("text", ("body",)), "."),
    ],
)
def test_errors_survive_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), vars(copy), str(copy)) == (type(error), vars(error), str(error))
    assert worded(copy, in_flags) == worded(error, in_flags)


def test_messages_survive_json():
    message = Message("a ", Limit("max_depth", 2, "", 3), advice(Option("strict", True), "!"))
    stored = msgspec.json.encode([problems.packed(value) for value in (message, "plain", 3)])
    copy, *others = map(problems.unpacked, msgspec.json.decode(stored))
    assert (copy.parts, others) == (message.parts, ["plain", 3])


def test_no_part_of_an_error_keeps_a_secret():
    url = "https://me:hunter2secret@example.org/a.txt"
    error = InputError(Message(url, advice(" ", url)), MissingColumn("text", (url,)))
    assert "example.org" in str(error)
    assert "hunter2secret" not in repr(error) + worded(error, in_flags) + str(str(error).parts)


@pytest.mark.parametrize("job", [retold.decontaminate, retold.trim, retold.dedup, retold.align])
@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", '{"question": "Why?"}'), ("a.csv", "question\nWhy?")]
)
def test_a_missing_column_is_answered_with_the_option_of_its_side(job, name, content, tmp_path):
    (table := tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=r"'question'\); against_field= names it"):
        job(["some text"], against=table)
    with pytest.raises(InputError, match=r"'question'\); text_field= names it"):
        job(table, against=["some text"])
