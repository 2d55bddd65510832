"""The core's process: take the lock, listen, and exit when nothing is left to do."""

import asyncio
import fcntl
import gc
import os
import shutil
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from laintas.core import home as paths
from laintas.core.protocol import wire
from laintas.core.protocol.errors import Failure

# Long enough for a script's next command to find the same core.
LINGER = 5.0
LOCK_PATIENCE = 20.0


def take_lock(home: Path) -> bool:
    """False if another core serves this home. One that is on its way out is waited for."""
    lock = paths.private_opener(str(home / "core.lock"), os.O_RDWR | os.O_CREAT)
    deadline = time.monotonic() + LOCK_PATIENCE
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.ftruncate(lock, 0)
            os.write(lock, b"%d\n" % os.getpid())
            return True
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(paths.socket_path(str(home))) == 0:
                return False
        time.sleep(0.02)
    raise Failure(f"Another core holds {home}/core.lock and does not answer. Its process id is in that file.")


async def serve(home: Path, *, service: bool) -> None:
    # Imported ahead of any request, so that these methods start in the order in which they were sent.
    from laintas.core.methods import core, terminal, window  # noqa: F401
    from laintas.core.server.client import Client
    from laintas.core.server.computer import Computer
    from laintas.core.server.principal import Principal

    computer = Computer(home)
    shutil.rmtree(home / "run", ignore_errors=True)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, computer.stopping.set)

    def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        computer.spawn(Client(computer, writer, Principal()).serve(reader))

    async def stop_when_idle() -> None:
        while True:
            computer.stirred.clear()
            idle = not computer.clients and not computer.working
            try:
                await asyncio.wait_for(computer.stirred.wait(), LINGER if idle else None)
            except TimeoutError:
                # Only the features know whether an automation is still to run. If they fail, it is in the log.
                with suppress(Exception):
                    await computer.ready()
                if not computer.clients and not computer.working:
                    computer.stopping.set()

    path = Path(paths.socket_path(str(home)))
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o600)
    server = await asyncio.start_unix_server(connected, sock=listener, limit=wire.MAX_MESSAGE)
    computer.spawn(stop_when_idle())
    if service:
        computer.spawn(computer.ready())
    gc.freeze()
    gc.enable()
    await computer.stopping.wait()
    path.unlink(missing_ok=True)
    server.close()
    await computer.shut_down()
    computer.store.db.close()
    shutil.rmtree(home / "run", ignore_errors=True)
    shutil.rmtree(paths.runtime_folder(str(home)), ignore_errors=True)


def main() -> None:
    gc.disable()
    os.chdir("/")  # Holding the first client's directory would keep its disk from being unmounted.
    os.closerange(3, 1024)  # Whatever that client inherited, such as a pipe that someone waits on.
    home = Path(sys.argv[1])
    try:
        if take_lock(home):
            asyncio.run(serve(home, service="--service" in sys.argv[2:]))
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
