"""A real OpenSSH server on loopback, with its own keys, in front of a second machine. Its link can be cut."""

import getpass
import grp
import os
import shutil
import socket
import subprocess
import threading
from contextlib import suppress

import pytest

SERVER = """
HostKey {base}/host
AuthorizedKeysFile {base}/user.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
PermitUserRC no
SetEnv {env}
ForceCommand cd && eval "$SSH_ORIGINAL_COMMAND"
"""
CLIENT = """
Host *
HostName 127.0.0.1
Port {port}
User {user}
IdentityFile {base}/user
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {base}/known
GlobalKnownHostsFile /dev/null
KexAlgorithms curve25519-sha256
"""


def _gives_terminals():
    """sshd hands a new terminal to the group tty. Only root can, where the system has not done so already."""
    ends = os.openpty()
    group = os.fstat(ends[1]).st_gid
    for end in ends:
        os.close(end)
    return os.geteuid() == 0 or group == grp.getgrnam("tty").gr_gid


needs_remote_terminal = pytest.mark.skipif(not _gives_terminals(), reason="needs root, or devpts mounted for group tty")


class Sshd:
    """Any host name that `local` gives to ssh leads to `remote`."""

    def __init__(self, local, remote):
        base = remote.base / "ssh"
        base.mkdir()
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", base / name], check=True)
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        (base / "known").write_text(f"[127.0.0.1]:{port} {(base / 'host.pub').read_text()}")
        env = " ".join(f"{name}={value}" for name, value in remote.env.items())
        (base / "sshd_config").write_text(SERVER.format(base=base, env=env))
        (base / "ssh_config").write_text(CLIENT.format(base=base, port=port, user=getpass.getuser()))
        # ssh finds its configuration by the account, not by HOME.
        wrapper = f'#!/bin/sh\nexec {shutil.which("ssh")} -F {base}/ssh_config "$@"\n'
        local.write(local.base / "bin/ssh", wrapper).chmod(0o755)
        local.env["PATH"] = f"{local.base}/bin:{local.env['PATH']}"
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", 0o755, exist_ok=True)
        self._command = [shutil.which("sshd", path="/usr/sbin:/usr/bin"), "-i", "-f", base / "sshd_config"]
        self._links, self.down = [], False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for near, far, server in self._links:
            for end in (near, far):
                with suppress(OSError), end:
                    end.shutdown(socket.SHUT_RDWR)
            server.wait(30)

    def cut(self):
        """The clients lose their links. The server's ends hear nothing, as when a cable is pulled."""
        self.down = True
        for near, _, _ in self._links:
            with suppress(OSError):
                near.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.down = False

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self.down:
                    near.close()
                    continue
                far, theirs = socket.socketpair()
                with theirs:
                    self._links.append((near, far, subprocess.Popen(self._command, stdin=theirs, stdout=theirs)))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)
            if not self.down:
                sink.shutdown(socket.SHUT_WR)
