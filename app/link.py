"""Reaching the core, and starting it if need be. Blocking, so that a one-shot command needs no asyncio."""

from __future__ import annotations

import json
import os
import socket
import sys
import time

from laintas.core import home as paths
from laintas.core.protocol import wire
from laintas.core.protocol.errors import Exit, Failure
from laintas.core.protocol.version import PROTOCOL, __version__

TYPE_CHECKING = False  # `typing` costs a one-shot command a tenth of its run time.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PATIENCE = 30


def dial(home: str) -> socket.socket | None:
    """A connection, if a core is running."""
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(paths.socket_path(home)) == 0:
        return connection
    connection.close()
    return None


class Dialer:
    """Starts the core at once, and leaves the waiting for it until `connect`."""

    def __init__(self, cwd: str, options: dict[str, str]) -> None:
        self.home = paths.locate()
        self.hello = {"cwd": cwd, "env": dict(os.environ), "options": options}
        self._child = 0
        self._ready = dial(self.home)
        if self._ready is None:
            self._spawn()

    def _spawn(self) -> None:
        log = f"{self.home}/core.log"
        try:
            paths.private_folder(self.home)
            descriptor = paths.private_opener(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        except OSError as error:
            raise Failure(f"Cannot write in {self.home}: {error.strerror}. Set LAINTAS_HOME to move it.") from error
        if os.fstat(descriptor).st_size > 2**20:
            os.ftruncate(descriptor, 0)
        self._child = os.posix_spawn(
            sys.executable,
            [sys.executable, "-P", "-X", "utf8", "-m", "laintas.core.server", self.home],
            os.environ,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, descriptor, 1),
                (os.POSIX_SPAWN_DUP2, descriptor, 2),
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            ],
            setsid=True,
        )
        os.close(descriptor)

    def _wait(self) -> socket.socket:
        deadline = time.monotonic() + PATIENCE
        connection, self._ready = self._ready, None
        while (connection := connection or dial(self.home)) is None:
            ended, status = os.waitpid(self._child, os.WNOHANG) if self._child else (-1, 0)
            if status or time.monotonic() > deadline:
                self._child = 0
                with open(f"{self.home}/core.log", errors="replace") as log:
                    raise Failure(f"The core did not start. {log.read().strip().rpartition(chr(10))[2]}")
            if ended:
                self._spawn()
            time.sleep(0.002)
        return connection

    def connect(self) -> Link:
        """A greeted connection to a core that speaks this client's protocol."""
        for _ in range(3):
            link = Link(self._wait())
            try:
                core = link.call("core.hello", **self.hello)
            except Disconnected:  # It was on its way out.
                self._child = 0
                continue
            if (core["version"], core["protocol"]) != (__version__, PROTOCOL) and not core["in_use"]:
                link.stop_core()
            elif core["protocol"] == PROTOCOL:
                return link
            else:
                raise Failure(
                    f"A core of version {core['version']} is at work, and this is {__version__}."
                    " When its work can end, run `laintas stop`.",
                    Exit.CONFLICT,
                )
        raise Failure(f"The core keeps going away. See {self.home}/core.log.")


class Disconnected(Failure):
    def __init__(self) -> None:
        super().__init__("The connection to the core was lost.")


class Link:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.on_notification: Callable[[str, Any], None] = lambda method, params: None
        self._lines = connection.makefile("rb")
        self._number = 0

    def call(self, method: str, **params: Any) -> Any:
        self._number += 1
        try:
            self.socket.sendall(wire.request(self._number, method, params))
        except ConnectionError as error:
            raise Disconnected from error
        while "id" not in (message := self.receive()):
            pass
        return wire.result(message)

    def receive(self) -> dict[str, Any]:
        """The next message. A notification has been passed to `on_notification` first."""
        try:
            line = self._lines.readline()
        except ConnectionError as error:
            raise Disconnected from error
        if not line.endswith(b"\n"):
            raise Disconnected
        message: dict[str, Any] = json.loads(line)
        if "method" in message:
            self.on_notification(message["method"], message["params"])
        return message

    def stop_core(self) -> None:
        """Returns when it has ended all that it ran."""
        try:
            self.call("core.stop")
            while True:
                self.receive()
        except Disconnected:
            self.close()

    def close(self) -> None:
        self._lines.close()
        self.socket.close()


def here(folder: str = ".") -> str:
    """The real path of the workspace that the user means."""
    try:
        path = os.path.realpath(folder, strict=True)
    except OSError as error:
        raise Failure(f"Cannot open the folder {folder}: {error.strerror}.", Exit.NOT_FOUND) from error
    if not os.path.isdir(path):
        raise Failure(f"{folder} is not a folder.", Exit.USAGE)
    return path


def connect(options: dict[str, str] | None = None, folder: str = ".") -> Link:
    return Dialer(here(folder), options or {}).connect()
