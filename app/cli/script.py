"""`laintas --script`: the lines of standard input, routed and run one at a time."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace

from laintas.app.cli import output
from laintas.app.cli.headless import Run
from laintas.app.link import here
from laintas.core.protocol.errors import Exit, Failure
from laintas.core.routing.marks import unmarked
from laintas.core.terminal.environment import parse_environment

REPORTING = """trap '{ printf "%%s\\0" "$PWD"; /usr/bin/env -0; } >/dev/fd/%d' EXIT; eval "set --; $1" """
TOLD_OUTPUT = 6000


class Shell:
    """Stands in for term0: each command is a new bash, from the directory and exports that the last one left."""

    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.env = dict(os.environ)
        self.untold: list[str] = []

    def run(self, command: str) -> int:
        with (
            tempfile.TemporaryFile() as state,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            status = subprocess.run(
                [shutil.which("bash") or "bash", "-c", REPORTING % state.fileno(), "bash", command],
                cwd=self.cwd if os.path.isdir(self.cwd) else "/",
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                pass_fds=[state.fileno()],
            ).returncode
            told = ""
            for file, stream in ((out, sys.stdout.buffer), (err, sys.stderr.buffer)):
                file.seek(0)
                shutil.copyfileobj(file, stream)
                stream.flush()
                file.seek(max(0, file.tell() - TOLD_OUTPUT))
                told += file.read(TOLD_OUTPUT).decode(errors="replace")
            state.seek(0)
            cwd, _, env = state.read().partition(b"\0")
        self.cwd, self.env = os.fsdecode(cwd) or self.cwd, parse_environment(env) or self.env
        if not command.startswith(" "):
            self.untold = [*self.untold[-7:], f"$ {command}\n{told}[exit {status}]"]
        return status


def run_script(arguments: Namespace) -> int:
    """Every line is tried. The exit code is that of the last one that failed."""
    run, shell, status = Run(arguments), Shell(here(arguments.folder)), 0
    for number, line in enumerate(io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace"), 1):
        if line.strip() in ("/quit", "/q", "/exit"):
            break
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                status = _run_line(run, shell, line.rstrip("\n")) or status
            except Failure as failure:
                output.diagnose(f"laintas: line {number}: {failure}")
                status = failure.code
    return status


def _run_line(run: Run, shell: Shell, line: str) -> int:
    route = run.link.call("prompt.route", line=line, cwd=shell.cwd, path=shell.env.get("PATH", ""))
    if route == "slash":
        return run.command(line)
    if route == "shell":
        return Exit.ERROR if shell.run(unmarked(line)) else Exit.DONE
    if route == "unsure":
        raise Failure("This could be a command or a sentence. Start it with ! or ? to say which.", Exit.USAGE)
    ran, shell.untold = "\n".join(shell.untold), []
    return run.say(unmarked(line).strip(), data=ran, cwd=shell.cwd, env=shell.env)
