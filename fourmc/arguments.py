"""Checking a call of a public function against its signature, whether it comes from Python, YAML or the CLI."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from os import PathLike
from typing import Annotated, Any, ForwardRef, get_args, get_origin

from fourmc.errors import UserError, unknown
from fourmc.formats.outputs import protecting
from fourmc.options import Option


def command[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Check the arguments before the function runs, and keep its outputs off its inputs while it does."""
    names = list(inspect.signature(function).parameters)

    @wraps(function)
    def checked(*positional: P.args, **named: P.kwargs) -> R:
        inspect.signature(function).bind_partial(*positional)
        arguments = check_arguments(function, dict(zip(names, positional, strict=False), **named))
        with protecting(_inputs(function, arguments)):
            return function(**arguments)  # type: ignore[call-arg]

    return checked


def check_arguments(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as their annotations convert them. The first mistake is a `UserError`."""
    parameters = inspect.signature(function).parameters
    for name in arguments:
        if name not in parameters:
            raise unknown("setting", str(name), parameters)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in arguments:
            raise UserError(f"The setting {name!r} is missing.")
    return {name: _converted(parameters[name], value) for name, value in arguments.items()}


def option_of(parameter: inspect.Parameter) -> Option | None:
    metadata = get_args(parameter.annotation)[1:] if get_origin(parameter.annotation) is Annotated else ()
    return next((each for each in metadata if isinstance(each, Option)), None)


def _converted(parameter: inspect.Parameter, value: Any) -> Any:
    # A type that is only named, such as a Predictor, is too heavy to import for this.
    if (
        value is parameter.default
        or not option_of(parameter)
        or isinstance(get_args(parameter.annotation)[0], ForwardRef)
    ):
        return value
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(parameter.annotation, config={"arbitrary_types_allowed": True}).validate_python(value)
    except ValidationError as error:
        if any(type(each["input"]).__name__ == "DataFrame" for each in error.errors()):
            raise UserError(
                f"{parameter.name} takes no DataFrame. Save it with `to_csv`, and give the file; or, for a dataset, "
                "give that file to `import_dataset`, and then its name."
            ) from None
        raise UserError(f"{parameter.name} = {value!r}: {error.errors()[0]['msg']}.") from None


def _inputs(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Iterator[str | PathLike[str]]:
    parameters = inspect.signature(function).parameters
    for name, value in arguments.items():
        if (option := option_of(parameters[name])) and option.is_input:
            values = value if isinstance(value, tuple | list) else [value]
            yield from (each for each in values if isinstance(each, str | PathLike))
