"""The library names an option `name=`; the command line calls it `--name`."""

import ast
import shlex

import click

from hitmiss._errors import spelled, without_classes


def flag(name: str, *, off: bool = False) -> str:
    return ("--no-" if off else "--") + name.replace("_", "-")


def with_flags(message: str, command: click.Command) -> str:
    """Spell each marked option as the flag of `command`, if it has one, and name no class."""
    flags = {name for p in command.params for name in (*p.opts, *p.secondary_opts)}
    takes_yes = {p.opts[0] for p in command.params if p.metavar == "yes|no"}

    def spell(option: str) -> str:
        name, _, value = option.partition("=")
        if value in ("True", "False") and flag(name) in takes_yes:
            return f"{flag(name)} {'yes' if value == 'True' else 'no'}"
        found = flag(name, off=value == "False")
        if found not in flags:
            return option
        if value in ("", "True", "False"):
            return found
        return f"{found} {shlex.quote(_unquoted(value))}"

    return spelled(without_classes(message), spell)


def _unquoted(literal: str) -> str:
    try:
        return str(ast.literal_eval(literal))
    except SyntaxError:
        # A column's name with a character that the core spells otherwise than Python.
        return literal[1:-1]
