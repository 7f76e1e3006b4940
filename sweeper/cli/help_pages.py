"""Help without Python's type names, and without flags that are cut short at 80 columns."""

from __future__ import annotations

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        if negations := [name for each in parameters for name in each.secondary_opts]:
            self.epilog = f"Put `no-` before a switch to turn it off, as in `{negations[0]}`."
        _shorten_switches(parameters)
        super().format_help(ctx, formatter)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _shorten_switches(self.get_params(ctx))
        super().format_help(ctx, formatter)


def _shorten_switches(parameters: list[Any]) -> None:
    """Show switches without a type or a `--no-` form. Nothing is parsed after the help."""
    for parameter in parameters:
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar, parameter.secondary_opts = "", []
