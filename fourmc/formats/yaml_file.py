"""Reading a user's YAML file."""

from pathlib import Path
from typing import Any

import yaml

from fourmc.errors import UserError
from fourmc.formats.streams import open_text


def read_yaml(path: Path) -> Any:
    try:
        with open_text(path) as text:
            return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from None
