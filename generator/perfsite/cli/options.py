"""Arguments that several commands take, and the flags of the shared options."""

from collections.abc import Callable
from dataclasses import Field
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option

from perfsite.cli import terminal
from perfsite.pipeline.options import Options, list_offered

Force = Annotated[bool, Option("--force", help="Replace files that perfsite did not write.")]


def make_command(name: str, function: Callable[..., None]) -> Callable[..., None]:
    """Adds a flag for each shared option that a command takes, and has its errors exit 2.

    The function is given those options as `chosen`.
    """
    offered = list_offered(name, "cli")

    def run(**flags: Any) -> None:
        values = {option.name: flags.pop(option.name) for option in offered}
        values |= {own.name: not values[own.name] for own in offered if own.default is True}
        with terminal.exit_on_error(2):
            if offered:
                flags["chosen"] = Options(**values)
            function(**flags)

    own = [item for item in signature(function).parameters.values() if item.name != "chosen"]
    parameters = [*own, *map(_make_parameter, offered)]
    run.__dict__["__signature__"], run.__doc__ = Signature(parameters), function.__doc__
    return run


def _make_parameter(option: Field[Any]) -> Parameter:
    name, default, flag = option.name.replace("_", "-"), option.default, option.metadata["flag"]
    if default is True:
        name, default = f"no-{name}", False
    names = filter(None, (f"--{name}", flag.short))
    declared = Option(*names, metavar=flag.metavar, help=flag.help, readable=False)
    annotation = Annotated[option.type, declared]  # type: ignore[name-defined]
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
