"""The user's settings, in `config.json`."""

import json
from pathlib import Path
from typing import Any, TypeVar

from laintas.core.config.setting import Setting
from laintas.core.files.writing import write_private
from laintas.core.protocol.errors import Failure

T = TypeVar("T")


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file that people edit, or an empty one if there is no such file."""
    try:
        found = json.loads(path.read_bytes() or b"{}")
    except FileNotFoundError:
        return {}
    except json.JSONDecodeError as error:
        raise Failure(f"{path}, line {error.lineno}: {error.msg}.") from error
    except (OSError, UnicodeError) as error:
        raise Failure(f"Cannot read {path}: {error}.") from error
    if not isinstance(found, dict):
        raise Failure(f"{path}, line 1: expected an object in braces.")
    return found


def write_json(path: Path, content: object) -> None:
    write_private(path, json.dumps(content, indent=2).encode() + b"\n")


class Config:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""
        self.reload()

    def reload(self) -> None:
        try:
            self.values, self.problem = read_json(self.path), ""
        except Failure as failure:
            self.values, self.problem = {}, str(failure)

    def __getitem__(self, setting: Setting[T]) -> T:
        try:
            return setting.check(self.values[setting.key]) if setting.key in self.values else setting.default
        except Failure as failure:
            self.problem = f"{self.path}: {failure}"
            return setting.default

    def __setitem__(self, setting: Setting[T], value: object) -> None:
        # Reading first keeps what the user has edited since, and refuses to overwrite a broken file.
        values = read_json(self.path) | {setting.key: setting.check(value)}
        write_json(self.path, values)
        self.values, self.problem = values, ""
