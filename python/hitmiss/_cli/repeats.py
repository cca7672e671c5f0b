"""Notices a flag for one value that is given more than once."""

from collections import Counter

import click

from hitmiss._cli.options import strictness
from hitmiss._errors import warn


class Command(click.Command):
    """A subcommand that warns where click lets the last value win in silence."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # The parser uses up the list that it is given.
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        for parameter, times in Counter(given).items():
            if times > 1 and _takes_one_value(parameter) and not ctx.resilient_parsing:
                name = "/".join([max(parameter.opts, key=len), *parameter.secondary_opts])
                with strictness():
                    warn(f"{name} is given {times} times, and only the last counts; give it once")
        return rest


def _takes_one_value(parameter: click.Parameter) -> bool:
    if not isinstance(parameter, click.Option) or parameter.multiple:
        return False
    # A switch with no opposite says the same each time.
    return not parameter.is_flag or bool(parameter.secondary_opts)
