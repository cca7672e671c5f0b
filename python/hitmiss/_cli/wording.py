"""The library names an option `name=`; the command line calls it `--name`."""

import ast
import re
import shlex

import click

from hitmiss._errors import spelled

_QUOTE_OR_OPTION = re.compile(
    r"""
    (?<!\w)'(?:\\.|[^'\\])*'              # users' text; an apostrophe opens none
    | (?<![\w/\\.-])(?P<name>[a-z_]+)=    # an option, but not a folder like runs/labels=3/
      (?:True | (?P<off>False) | "(?P<word>\w[\w-]*)" | (?P<number>-?\d+(?:\.\d+)?)
        | (?P<quoted>"[^"]*" | '(?:\\.|[^'\\])*'))?
      (?![\w/\\]|\.\w)
    """,
    re.VERBOSE,
)


def flag(name: str, *, off: bool = False) -> str:
    return ("--no-" if off else "--") + name.replace("_", "-")


def with_flags(message: str, command: click.Command) -> str:
    """Rewrite the options that `command` has a flag for."""
    flags = {name for p in command.params for name in (*p.opts, *p.secondary_opts)}

    def rewrite(match: re.Match[str]) -> str:
        found = flag(match["name"] or "", off=bool(match["off"]))
        if found not in flags:
            return match[0]
        value = match["word"] or match["number"] or match["quoted"]
        return f"{found} {value}" if value else found

    def spell(option: str) -> str:
        name, _, value = option.partition("=")
        found = flag(name, off=value == "False")
        if found not in flags:
            return option
        is_switch = value in ("", "True", "False")
        return found if is_switch else f"{found} {shlex.quote(str(ast.literal_eval(value)))}"

    return _QUOTE_OR_OPTION.sub(rewrite, spelled(message, spell))
