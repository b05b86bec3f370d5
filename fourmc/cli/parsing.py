"""Reading a command's arguments, as a user or `mlflow run` gives them."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from typer.core import TyperCommand, TyperOption

_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
# A comma parts two assignments only where a name follows it: `a=1,2 b=3` and `a=1,b=3` are both two.
_BEFORE_ASSIGNMENT = re.compile(r"[\s,;]+(?=[\w.-]+=)")


class StrictCommand(TyperCommand):
    """An option that is given twice is an error, where the last would otherwise win silently."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [each for each in self.get_params(ctx) if isinstance(each, TyperOption)]
        if "MLFLOW_RUN_ID" in os.environ:
            args = _from_mlflow(args, options)
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:
                ctx.fail(f"{option.opts[0]} is given {count} times. Give it once.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Under `mlflow run`, an output file is also an artifact of the project's run."""
        result, output = super().invoke(ctx), ctx.params.get("output")
        if "MLFLOW_RUN_ID" in os.environ and output and Path(output).is_file():
            from fourmc.tracking.session import open_session

            with open_session() as session:
                session.store.client.log_artifact(os.environ["MLFLOW_RUN_ID"], output)
        return result


def take_debug(arguments: list[str]) -> bool:
    """Remove `--debug`, which may stand anywhere, and say whether it was on."""
    if "--debug" not in arguments:
        return False
    place = arguments.index("--debug")
    del arguments[place]
    has_value = "MLFLOW_RUN_ID" in os.environ and "".join(arguments[place : place + 1]).lower() in (*_TRUE, *_FALSE)
    return not has_value or arguments.pop(place).lower() in _TRUE


def _from_mlflow(arguments: list[str], options: list[TyperOption]) -> list[str]:
    """`-P name=value` arrives as `--name value`, whatever kind of option it is, and a name can be given only once."""
    by_flag = {flag: option for option in options for flag in (*option.opts, *option.secondary_opts)}
    by_flag |= {f"--{option.name}".replace("_", "-"): option for option in options}
    translated, rest = [], list(arguments)
    while rest:
        argument = rest.pop(0)
        flag = argument.replace("_", "-")
        option = by_flag.get(flag)
        if option is None or not rest:
            translated.append(argument if option is None else flag)
        elif not option.is_flag:
            for value in _values(option, rest.pop(0)):
                translated += [option.opts[0], value]
        elif rest[0].lower() in (*_TRUE, *_FALSE):
            is_on = (rest.pop(0).lower() in _TRUE) != (flag in option.secondary_opts)
            translated += option.opts[:1] if is_on else option.secondary_opts[:1]
        else:
            translated.append(flag)
    return translated


def _values(option: TyperOption, text: str) -> list[str]:
    if not option.multiple:
        return [text]
    if "=" in text:
        return _BEFORE_ASSIGNMENT.split(text.strip())
    # A file's name may hold spaces.
    return [text] if Path(text).is_file() else re.split(r"\s*,\s*" if "," in text else r"[\s;]+", text.strip())
