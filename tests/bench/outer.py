"""A program on a bare PTY, timed by the bytes that it writes there."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time
from itertools import cycle, islice


class Outer:
    def __init__(self, machine, command, size=(160, 45)):
        self.fd, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.seen = bytearray()
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            cwd=machine.root,
            env=machine.env | {"COLORTERM": "truecolor"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
        os.close(self.fd)

    def send(self, text):
        """Forgets what was seen, and returns the moment of sending."""
        self.seen.clear()
        sent = time.perf_counter()
        os.write(self.fd, text.encode())
        return sent

    def wait(self, text, timeout=60):
        """The moment at which `text` has been written since the last `send`."""
        wanted, searched, deadline = text.encode(), 0, time.monotonic() + timeout
        while self.seen.find(wanted, searched) < 0:
            searched = max(0, len(self.seen) - len(wanted))
            if not select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"{text!r} was not in {bytes(self.seen[-2000:])!r}")
            self.seen += os.read(self.fd, 2**20)
        return time.perf_counter()

    def settle(self, seconds):
        """Keep reading, as a terminal would, for so long."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                os.read(self.fd, 2**20)

    def echo_times(self, count=60, pause=0.03):
        """Milliseconds from each key to its echo. The letters are ones that nothing else on the screen has."""
        times = []
        for letter in islice(cycle(map(chr, range(0x410, 0x450))), count):
            self.settle(pause)
            sent = self.send(letter)
            times.append((self.wait(letter) - sent) * 1000)
        return times
