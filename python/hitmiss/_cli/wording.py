"""The library names an option `name=`; the command line calls it `--name`."""

import re

import click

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


def with_flags(message: str, command: click.Command) -> str:
    """Rewrite the options that `command` has a flag for."""
    flags = {
        flag
        for parameter in command.params
        for flag in (*parameter.opts, *parameter.secondary_opts)
    }

    def rewrite(match: re.Match[str]) -> str:
        flag = ("--no-" if match["off"] else "--") + (match["name"] or "").replace("_", "-")
        if flag not in flags:
            return match[0]
        value = match["word"] or match["number"] or match["quoted"]
        return f"{flag} {value}" if value else flag

    return _QUOTE_OR_OPTION.sub(rewrite, message)
