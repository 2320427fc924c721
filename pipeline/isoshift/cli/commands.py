"""Commands, made from the public functions' signatures and docstrings."""

import inspect
import re
import typing
from collections.abc import Callable, Sequence
from dataclasses import Field
from typing import Any

import click

from isoshift.options import flag_name

METAVARS = {
    **dict.fromkeys(["transcripts", "proteins", "reference", "relative"], "FASTA"),
    **dict.fromkeys(["expression", "gene_map", "paralogs"], "TABLE"),
    **dict.fromkeys(["reads", "mates"], "FASTQ"),
    **dict.fromkeys(["results", "labelled", "out"], "DIR"),
    **dict.fromkeys(["cube", "edger"], "CUBE"),
    **{"samples": "SHEET", "annotation": "GTF", "gene_sets": "GMT", "region": "START-END"},
    **{"gene": "GENE", "sources": "[NAME=]SOURCE"},
}


class FunctionCommand(click.Command):
    def __init__(
        self,
        function: Any,
        *arguments: str,
        call: Callable[..., Any] | None = None,
        show: Callable[[Any], Any] | None = None,
        needs: Sequence[str] = (),
        **metavars: str,
    ) -> None:
        """`arguments` take no flag, and `needs` are optional in Python alone.

        `call` stands in for the function, and `show` turns its result into what is printed.
        """
        text = inspect.getdoc(function) or ""
        helps = dict(re.findall(r"(?m)^    (\w+): (.*(?:\n     .*)*)", text))
        parameters: list[click.Parameter] = []
        self.lists: set[str] = set()
        for name, parameter in inspect.signature(function).parameters.items():
            if declared := getattr(function, "options", {}).get(name):
                parameters.append(_option(declared))
                continue
            is_list = parameter.annotation.startswith(("Locations", "Sources"))
            metavar = (METAVARS | metavars).get(name, "FILE") + "..." * is_list
            required = parameter.default is parameter.empty or name in needs
            if name in arguments:
                nargs, required = -1 if is_list else 1, name != "sources"
                parameters.append(click.Argument([name], required, nargs=nargs, metavar=metavar))
                continue
            settings: Any = {"help": " ".join(helps.get(name, "").split()), "metavar": metavar}
            flag = flag_name(name)
            parameters.append(click.Option([flag], required=required, multiple=is_list, **settings))
            self.lists.update([flag] if is_list and not arguments else [])

        def callback(**given: Any) -> None:
            result = (call or function)(**given)
            if show is not None:
                click.echo(show(result))

        name, summary = function.__name__.rstrip("_"), text.partition("\n\nReturns:")[0]
        super().__init__(name, callback=callback, params=parameters, help=summary)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Lets one flag take several files, as `--expression */quant.sf` gives them."""
        spelled_out: list[str] = []
        flag = None
        for word in args:
            if word.startswith("-"):
                flag = word.partition("=")[0]
            elif flag in self.lists and spelled_out[-1] != flag:
                spelled_out.append(str(flag))
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)


def _option(declared: Field[Any]) -> click.Option:
    flag, details, default = flag_name(declared.name), declared.metadata, declared.default
    settings = {"help": details["help"], "default": default, "show_default": default is not None}
    if isinstance(default, bool):
        return click.Option([f"{flag}/--no-{flag[2:]}"], **settings)
    metavar = details["metavar"] or "|".join(details["choices"] or ()) or None
    if isinstance(default, tuple):
        settings["default"] = [",".join(map(str, default))] if default else []
        return click.Option([flag], multiple=True, metavar=metavar, **settings)
    kind = (typing.get_args(declared.type) or (declared.type,))[0]
    return click.Option([flag], type=kind, metavar=metavar, **settings)
