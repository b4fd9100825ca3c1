"""Prints docs/reference.md, an index of the commands and the Python names: `make reference`."""

import inspect
import re

import surface
import typed_options

from retold.cli.app import app
from retold.model.option import without
from retold.options import shared
from retold.results.base import Result

_OPENING = """# Reference

This page names every command, flag and function, with defaults in parentheses. For what each one
does, run `retold COMMAND --help` or Python's `help()`. `make reference` writes this page.
"""
_PYTHON = """## Python

A function takes its command's flags as keywords, with `_` for `-`, except that the result writes
the files. [Arguments and results](python.md) have their own page. Names are in `retold`, or with
`mail.` in `retold.mail`.
"""
_GROUPS = {
    "text": shared.WORDS,
    "reading": without(shared.READING, shared.THREADS),
    "large jobs": shared.SCALE,
}


def _summary(thing):
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def _with_default(name, explanation):
    """The default is taken from the help, where some options describe theirs in words."""
    default = re.search(r"Default: (.+?)(\.$|\. |$| Repeatable\.)", explanation)
    return f"`{name}` ({default[1]})" if default else f"`{name}`"


def _flags(command):
    """Map each option that has a flag to its entry, such as "`--threshold` (0.8)"."""
    return {
        name: _with_default("/".join(flag.opts), flag.help) for name, flag in command.flags.items()
    }


def _command(name, command, groups):
    """A group of flags is named only if the command has all of them, with the same defaults."""
    usage = " ".join([name, *command.collect_usage_pieces(command.context_class(command))[1:]])
    flags, titles = _flags(command), []
    for title, group in groups.items():
        if group.items() <= flags.items():
            flags = without(flags, group)
            titles.append(title)
    listed = ", ".join(flags.values()) + f". Groups: {', '.join(titles)}" * bool(titles)
    return f"- **`{usage}`**: {_summary(command.callback)}\n  {listed}.\n"


def _commands():
    commands = dict(surface.commands())
    all_flags = _flags(app.commands["align"])
    groups = {
        title: {name: entry for name, entry in all_flags.items() if name in table}
        for title, table in _GROUPS.items()
    }
    yield "## Commands\n"
    yield "".join(_command(name, command, groups) for name, command in commands.items())
    yield "### Groups of flags\n"
    yield "".join(f"- **{title}**: {', '.join(each.values())}.\n" for title, each in groups.items())


def _call(name, function):
    """Return a function's signature as it is written, without types and declared options."""
    code = function.__code__
    written = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    parameters = [
        str(each.replace(annotation=each.empty))
        for each in inspect.signature(function).parameters.values()
        if each.name != "self" and (each.name in written or each.kind is each.VAR_POSITIONAL)
    ]
    return f"`{name}({', '.join(parameters)})`"


def _methods(kind, besides=()):
    names = [name for name in surface.public_members(kind) if name not in besides]
    methods = {name: getattr(kind, name, None) for name in names}
    return [_call(name, method) for name, method in methods.items() if inspect.isfunction(method)]


def _keywords():
    """List the options that a function takes under a name that no command has a flag for."""
    flagged = {name for _, command in surface.commands() for name in command.flags}
    entries = {
        _with_default(name, option.explanation) + f" or `{option.alias}`" * bool(option.alias)
        for function in typed_options.with_options()
        for name, option in function.options.items()
        if option.keyword and name not in flagged
    }
    return ", ".join(sorted(entries))


def _python():
    functions, classes, results, errors, others = [], [], [], [], []
    for name, thing in surface.public():
        short = name.removeprefix("retold.")
        if inspect.ismodule(thing):
            continue
        if inspect.isfunction(thing):
            functions.append(f"- {_call(short, thing)}: {_summary(thing)}\n")
        elif issubclass(thing, Exception):
            errors.append(f"`{short}`")
        elif issubclass(thing, Result):
            methods = ", ".join(_methods(thing, besides=vars(Result)))
            results.append(f"`{short}`" + f" with {methods}" * bool(methods))
        elif methods := ", ".join(_methods(thing)):
            classes.append(f"- `{short}`: {_summary(thing)}\n  {methods}.\n")
        else:
            others.append(f"`{short}`")
    yield _PYTHON
    yield "".join(functions)
    yield f"Keywords without a flag: {_keywords()}.\n"
    yield "### Classes\n"
    yield "".join(classes) + (
        f"- Results, which all have {' and '.join(_methods(Result))}: {'; '.join(results)}.\n"
        f"- Rows and other values: {', '.join(others)}.\n"
        f"- Errors: {', '.join(errors)}.\n"
    )


def reference():
    return "\n".join([_OPENING, *_commands(), *_python()])


if __name__ == "__main__":
    print(reference(), end="")
