"""A process on a pseudo-terminal of its own."""

import asyncio
import fcntl
import os
import signal
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

READ_SIZE = 2**16
SLICE = 0.002
"""How long one terminal's output may hold the loop."""


def _take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # A core started by `nohup` or in the background would pass on its ignored signals.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


def session_members(leader: int) -> set[int]:
    """Where there is no /proc, none. This does without psutil, so as not to delay a shell's first command."""
    found = set()
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with suppress(ValueError, OSError):
            if os.getsid(int(name)) == leader:
                found.add(int(name))
    return found


class Pty:
    def __init__(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: dict[str, str],
        size: tuple[int, int],
        on_output: Callable[[bytes], None],
        on_pause: Callable[[], None],
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_output, self._on_pause = on_output, on_pause
        self._unsent = bytearray()
        self.fd, slave = os.openpty()
        try:
            self.resize(size)
            modes = termios.tcgetattr(slave)
            modes[0] |= getattr(termios, "IUTF8", 0x4000)
            termios.tcsetattr(slave, termios.TCSANOW, modes)
            self.process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=slave,
                stdout=slave,
                stderr=slave,
                pass_fds=pass_fds,
                start_new_session=True,
                preexec_fn=_take_terminal,
            )
        except BaseException:
            os.close(self.fd)
            raise
        finally:
            os.close(slave)
        os.set_blocking(self.fd, False)
        self.exited: asyncio.Future[int] = self._loop.create_future()
        threading.Thread(target=self._wait, daemon=True).start()
        self._loop.add_reader(self.fd, self.read)

    def _wait(self) -> None:
        status = self.process.wait()
        with suppress(RuntimeError):  # The core is exiting.
            self._loop.call_soon_threadsafe(self.exited.set_result, 128 - status if status < 0 else status)

    def read(self) -> bool:
        """Pass on what is waiting, for one slice of time, and say whether there may be more."""
        deadline, count = time.monotonic() + SLICE, 0
        while more := self._read_once():
            count += 1
            if time.monotonic() > deadline:
                break
        if count:
            self._on_pause()
        return more

    def _read_once(self) -> bool:
        try:
            data = os.read(self.fd, READ_SIZE)
        except BlockingIOError:
            return False
        except OSError:
            data = b""
        if data:
            self._on_output(data)
        elif self.fd >= 0:
            self._loop.remove_reader(self.fd)
        return bool(data)

    def drain(self) -> None:
        """Read what a program that has just ended left behind. Bounded, as its background jobs may go on."""
        for _ in range(32):
            if not self.read():
                return

    def write(self, data: bytes) -> None:
        if self.fd >= 0:
            self._unsent += data
            self._flush()

    @property
    def clogged(self) -> bool:
        """Whether the program has stopped reading its input."""
        return len(self._unsent) > READ_SIZE

    def _flush(self) -> None:
        try:
            del self._unsent[: os.write(self.fd, self._unsent[:READ_SIZE])]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
        if self._unsent:
            self._loop.add_writer(self.fd, self._flush)
        else:
            self._loop.remove_writer(self.fd)

    def resize(self, size: tuple[int, int]) -> None:
        if self.fd >= 0:
            fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))

    @property
    def wants_password(self) -> bool:
        """Whether a line is being read with echo off."""
        if self.fd < 0:
            return False
        return bool(termios.tcgetattr(self.fd)[3] & (termios.ECHO | termios.ICANON) == termios.ICANON)

    @property
    def echoes(self) -> bool:
        return self.fd < 0 or bool(termios.tcgetattr(self.fd)[3] & termios.ECHO)

    def close(self) -> None:
        """Hang up."""
        if self.fd >= 0:
            self._loop.remove_reader(self.fd)
            self._loop.remove_writer(self.fd)
            os.close(self.fd)
            self.fd = -1
