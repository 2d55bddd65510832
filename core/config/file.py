"""JSON files that people edit, and the user's settings in `config.json`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from laintas.core.config.jsonc import Document, is_blank
from laintas.core.config.setting import SETTINGS, Setting
from laintas.core.files.stamps import stamp
from laintas.core.files.text import TextFile, read_whole
from laintas.core.files.writing import write_private
from laintas.core.protocol.errors import Failure
from laintas.core.wording import did_you_mean

T = TypeVar("T")
LARGEST = 2**20


def parse_json(content: bytes, name: object) -> Document:
    """`.value` is the object, and `.line_of("rules", 2)` the line of a part, for an error about its meaning.

    A BOM, CRLF, comments and trailing commas are fine. Anything else fails with `name`, the line and the cause.
    """
    if len(content) > LARGEST:
        raise Failure(f"{name} is over the limit of {LARGEST >> 20} MB for a settings file.")
    try:
        text = TextFile.decode(content, name).text
        if odd := re.search("[\udc80-\udcff]", text):
            raise json.JSONDecodeError("this is not UTF-8; save the file as UTF-8", text, odd.start())
        if is_blank(text):
            text += "\n{}\n" if text else "{}\n"
        document = Document(text)
    except json.JSONDecodeError as error:
        raise Failure(f"{name}, line {error.lineno}: {error.msg.removesuffix(' at')}.") from error
    except (ValueError, RecursionError) as error:
        raise Failure(f"Cannot read {name}: {error}.") from error
    if not isinstance(document.value, dict):
        raise Failure(f"{name}, line {document.line_of()}: expected an object in braces.")
    return document


def read_document(path: Path) -> Document:
    return parse_json(_bytes(path), path)


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file that people edit, or an empty one if there is no such file."""
    found: dict[str, Any] = read_document(path).value
    return found


def write_json(path: Path, content: object) -> None:
    """Change only what differs, so that comments and layout stay. A broken file is refused, not overwritten."""
    old = _bytes(path)
    text = parse_json(old, path).rewritten(json.loads(json.dumps(content)))
    write_private(path, TextFile.decode(old, path).encode(text))


def _bytes(path: Path) -> bytes:
    try:
        return read_whole(path)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise Failure(f"Cannot read {path}: {error.strerror}.") from error


def no_such_setting(key: str) -> str:

    return f"There is no setting {key}. {did_you_mean(key, SETTINGS) or '/config lists them.'}"


def settings_in(document: Document) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value with the keys that lead to it. `{"agent": {"step_limit": 5}}` is `agent.step_limit`."""

    def within(keys: tuple[str, ...], values: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
        for key, value in values.items():
            if isinstance(value, dict) and ".".join((*keys, key)) not in SETTINGS:
                yield from within((*keys, key), value)
            else:
                yield (*keys, key), value

    return within((), document.value)


def faults_in(document: Document, name: object) -> Iterator[str]:
    seen = set()
    for keys, value in settings_in(document):
        key = ".".join(keys)
        try:
            if key not in SETTINGS:
                raise Failure(no_such_setting(key))
            if key in seen:
                raise Failure(f"{key} is given twice; keep one.")
            seen.add(key)
            SETTINGS[key].check(value)
        except Failure as failure:
            yield f"{name}, line {document.line_of(*keys)}: {failure}"


class Config:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._document = Document("{}")
        self._declared = -1
        self._values: dict[str, Any] = {}
        self.reload()

    def reload(self) -> None:
        """A file that cannot be read leaves the settings as they were."""
        self._stamp = stamp(self.path)
        try:
            self._document, self._unreadable, self._declared = read_document(self.path), "", -1
        except Failure as failure:
            self._unreadable = str(failure)

    def refresh(self) -> bool:
        """Reload, if the file has changed."""
        if changed := self._stamp != stamp(self.path):
            self.reload()
        return changed

    @property
    def values(self) -> dict[str, Any]:
        # Whether a nested object is a group or one value depends on the settings declared so far.
        if self._declared != len(SETTINGS):
            self._declared = len(SETTINGS)
            self._values = {".".join(keys): value for keys, value in settings_in(self._document)}
        return self._values

    @property
    def problem(self) -> str:
        """All that is wrong with the file, a line each. Complete once the features have loaded."""
        return self._unreadable or "\n".join(faults_in(self._document, self.path))

    def __getitem__(self, setting: Setting[T]) -> T:
        try:
            return setting.check(self.values[setting.key]) if setting.key in self.values else setting.default
        except Failure:
            return setting.default

    def __setitem__(self, setting: Setting[T], value: object) -> None:
        self.update({setting.key: setting.check(value)})

    def update(self, changed: dict[str, Any], removed: tuple[str, ...] = ()) -> None:
        """The file is read first, which keeps what the user has edited since."""
        document, left = read_document(self.path), dict(changed)
        content = document.value
        for keys, _ in list(settings_in(document)):
            group, key = content, ".".join(keys)
            for outer in keys[:-1]:
                group = group[outer]
            if key in left:
                group[keys[-1]] = left.pop(key)
            elif key in removed:
                del group[keys[-1]]
        write_json(self.path, content | left)
        self.reload()
