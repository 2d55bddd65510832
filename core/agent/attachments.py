"""Files named with `@`, and piped text, as attachments of a message."""

import asyncio
import mimetypes
import os
import re
from pathlib import Path

from laintas.core.agent.thread import Thread
from laintas.core.files.text import TextFile, read_whole, readable
from laintas.core.protocol.events import Attachment
from laintas.core.terminal.capture import Capture

MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|((?:\\ |\S)+))')
IMAGES = {"image/png", "image/jpeg", "image/gif", "image/webp"}
MOST_MENTIONS = 100
SHOWN_BYTES = 100_000
SHOWN_NAMES = 200


async def mentioned(text: str, cwd: Path, thread: Thread) -> list[Attachment]:
    """A word that names no file, such as `@staticmethod`, attaches nothing."""
    names = dict.fromkeys(quoted or bare.replace("\\ ", " ") for quoted, bare in MENTION.findall(text))
    found = []
    for written in list(names)[:MOST_MENTIONS]:
        for name in (written, written.rstrip(".,;:!?)'\"")):
            if name and os.path.exists(path := cwd / os.path.expanduser(name)):
                found.append(await asyncio.to_thread(_attach, name, path, thread))
                break
    return found


def piped(data: str, thread: Thread) -> Attachment:
    return {"name": "standard input", "text": _bounded(data, thread)}


def _attach(name: str, path: Path, thread: Thread) -> Attachment:
    if path.is_dir():
        return {"name": name, "text": readable("\n".join(sorted(os.listdir(path))[:SHOWN_NAMES]))}
    content = read_whole(path)
    if (media_type := mimetypes.guess_type(name)[0]) in IMAGES:
        return {
            "name": name,
            "media_type": str(media_type),
            "blob": thread.computer.blobs.put(content, "image"),
        }
    return {"name": name, "text": _bounded(TextFile.decode(content, name).text, thread)}


def _bounded(text: str, thread: Thread) -> str:
    if len(text) <= SHOWN_BYTES:
        return readable(text)
    capture = Capture(SHOWN_BYTES, thread.computer.blobs)
    capture.add(readable(text).encode())
    return capture.finish()
