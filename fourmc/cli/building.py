"""Making a command from the signature of its function in `fourmc.workflows`."""

import inspect
import types
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Annotated, Any, Union, get_args, get_origin

import typer

from fourmc.arguments import option_of
from fourmc.cli.parsing import StrictCommand
from fourmc.options import Option, OwnArch

Call = partial[Any]  # The function, with the command line's arguments in its `keywords`.
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_DEBUG = Annotated[bool, typer.Option("--debug", help="Show an error's traceback.")]
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def command(
    app: typer.Typer, function: Callable[..., Any], name: str | None = None, optional: tuple[str, ...] = ()
) -> Callable[[Callable[..., None]], None]:
    """Decorate a function that makes the call and shows its result. Its further parameters become options too.

    `optional` names required parameters that one of those further options can do without.
    """

    def register(show: Callable[..., None]) -> None:
        offered = {each: option for each in _parameters(function) if (option := option_of(each))}
        _, *own = _parameters(show)

        def run(context: typer.Context, **values: Any) -> None:
            given = {
                each.name: _from_cli(each, option, values[each.name])
                for each, option in offered.items()
                if values[each.name] is not None and not _is_left_out(context, each.name)
            }
            show(partial(function, **given), **{each.name: values[each.name] for each in own})

        parameters = [_for_cli(each, option, each.name in optional) for each, option in offered.items()]
        parameters.append(inspect.Parameter("context", _KEYWORD, annotation=typer.Context))
        parameters += [each.replace(kind=_KEYWORD) for each in own]
        # `main` has already taken it from the arguments. It is here for the help.
        parameters.append(inspect.Parameter("debug", _KEYWORD, default=False, annotation=_DEBUG))
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        summary = (inspect.getdoc(function) or "").splitlines()[0]
        app.command(name or function.__name__, cls=StrictCommand, help=summary)(run)

    return register


def _is_left_out(context: typer.Context, name: str) -> bool:
    """The function has the same default, and `--from-run` must know what the user has chosen."""
    source = context.get_parameter_source(name)
    return source is None or source.name == "DEFAULT"


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _for_cli(parameter: inspect.Parameter, option: Option, is_optional: bool) -> inspect.Parameter:
    kind = option.cli_type or _bare(parameter.annotation)
    default = None if is_optional else parameter.default
    flags, help = option.flags, option.help
    if get_origin(kind) in (tuple, Mapping):
        if isinstance(default, tuple) and default:
            help += f" Default: {', '.join(default)}."
        kind = list[_bare(get_args(kind)[0])]  # type: ignore[misc]
        default = default if default is parameter.empty else None
    elif kind is bool and not default:
        flags = (f"--{parameter.name.replace('_', '-')}",)
    if option.positional:
        described = typer.Argument(help=help, metavar=option.metavar)
    else:
        described = typer.Option(*flags, help=help, metavar=option.metavar)
    annotation = Annotated[kind | None if default is None else kind, described]  # type: ignore[valid-type]
    return inspect.Parameter(parameter.name, _KEYWORD, default=default, annotation=annotation)


def _bare(annotation: Any) -> Any:
    """The type, without its metadata or a None."""
    if get_origin(annotation) in (Annotated, Union, types.UnionType):
        return _bare(get_args(annotation)[0])
    return str if annotation is OwnArch else annotation


def _from_cli(parameter: inspect.Parameter, option: Option, value: Any) -> Any:
    kind = _bare(parameter.annotation)
    if get_origin(kind) is Mapping:
        return _assignments(value, option, holds=get_origin(get_args(kind)[1]))
    return parameter.default if value == parameter.default else value


def _assignments(texts: Iterable[str], option: Option, holds: Any) -> dict[str, Any]:
    """`filters=32`, or `filters=32,64` where each name holds a tuple. Values are read as YAML reads them."""
    import yaml

    from fourmc.formats.yaml_file import parse_yaml

    found: dict[str, Any] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        name = name.strip() if holds is Mapping else name.strip().replace("-", "_")
        if name in found:
            raise typer.BadParameter(f"{name} is given twice.")
        try:
            if holds is Mapping and not equals:
                found[name] = {}
            elif equals:
                found[name] = value if option.as_text else parse_yaml(f"[{value}]" if holds is tuple else value, name)
        except yaml.YAMLError:
            pass
        if name not in found:
            raise typer.BadParameter(f"write {text!r} as {option.metavar}.")
    return found
