"""A command with subcommands, of which one runs when none is named."""

from __future__ import annotations

import click


class ListsByDefault(click.Group):
    """`retro guard --json` is `retro guard list --json`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] in ctx.help_option_names:
            return super().parse_args(ctx, args[:1])
        bare = not args or args[0].startswith("-")
        return super().parse_args(ctx, ["list", *args] if bare and not ctx.resilient_parsing else args)
