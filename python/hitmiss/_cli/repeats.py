"""Notices a flag for one value that is given more than once."""

from collections import Counter

import click


class Command(click.Command):
    """A subcommand that refuses where click lets the last value win in silence."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # The parser uses up the list that it is given.
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        for parameter, times in Counter(given).items():
            if times > 1 and not ctx.resilient_parsing and _takes_one_value(parameter, ctx):
                name = "/".join([max(parameter.opts, key=len), *parameter.secondary_opts])
                raise click.UsageError(f"{name} is given {times} times; give it once")
        return rest


def _takes_one_value(parameter: click.Parameter, ctx: click.Context) -> bool:
    if not isinstance(parameter, click.Option):
        return False
    if parameter.multiple:
        # A flag that may be repeated as NAME=X is one number without the names.
        return isinstance(ctx.params.get(parameter.name or ""), float)
    # A switch with no opposite says the same each time.
    return not parameter.is_flag or bool(parameter.secondary_opts)
