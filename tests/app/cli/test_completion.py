"""Shell completion, and what a one-shot command loads."""

import plistlib
import subprocess
import sys

import pytest

from laintas.app.cli.subcommands import service
from tests.support.la import user
from tests.support.needs import needs


def test_candidates(machine):
    user(machine, "workspaces", "create", "Side job")
    for line, expected in [
        ("thr", ["threads"]),
        ("--the", ["--theme"]),
        ("--theme m", ["mono"]),
        ("--on l", ["local"]),
        ("--on box threads re", ["retry", "reject"]),
        ("threads new hi --d", ["--detach"]),
        ("threads --json -w x sh", ["show"]),
        ("threads list --status = w", ["waiting"]),
        ("threads list --status w", ["waiting"]),
        ("workspaces delete --yes S", ["Side job"]),
        ("automations create --timezone Europe/Ber", ["Europe/Berlin"]),
        ("service un", ["uninstall"]),
        ("threads nonsense x", []),
    ]:
        assert machine.laintas("completion", "words", "--", *line.split()).stdout.splitlines() == expected, line


@needs("tmux", "zsh")
@pytest.mark.parametrize(("shell", "first"), [("bash", ""), ("zsh", "autoload -U compinit; compinit -u -D;")])
def test_tab_in_a_real_shell(machine, shell, first):
    user(machine, "workspaces", "create", "Side $(job)")
    screen = machine.tmux(command=[shell]).wait("$")
    screen.enter(f'{first} eval "$(laintas completion {shell})"; echo "load"ed').wait("loaded")
    screen.type("laintas worksp\tarch\tSide\\ \t\r").wait("Workspace Side $(job): archived.")


@needs("tmux", "fish")
def test_tab_in_fish(machine):
    user(machine, "workspaces", "create", "Side $(job)")
    screen = machine.tmux(command=["fish", "--no-config", "-C", "laintas completion fish | source; echo loaded"])
    screen.wait("loaded").type("laintas worksp\tarch\tSide\\ \t\r").wait("Workspace Side $(job): archived.")


def test_a_listing_loads_nothing_heavy(machine):
    command = [sys.executable, "-X", "importtime", "-m", "laintas.app.main", "threads", "list"]
    done = subprocess.run(command, env=machine.env, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"asyncio", "rich", "typing", "msgspec", "subprocess", "shutil", "pathlib", "dataclasses"}


def test_service_files_carry_odd_paths_whole(monkeypatch, tmp_path):
    odd = str(tmp_path / 'a "b" 5% $c')
    monkeypatch.setenv("LAINTAS_HOME", odd)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    agent = plistlib.loads(service.Launchd().content())
    assert agent["ProgramArguments"][-2:] == [odd, "--service"] and agent["RunAtLoad"]
    unit = service.Systemd().content().decode()
    assert 'a \\"b\\" 5%% $$c" "--service"' in unit
    assert "sk-secret" not in f"{unit}{agent}"


@needs("systemd-analyze")
def test_systemd_reads_the_unit_without_complaint(monkeypatch, tmp_path):
    monkeypatch.setenv("LAINTAS_HOME", str(tmp_path / "a b 5% $c"))
    (unit := tmp_path / "laintas.service").write_bytes(service.Systemd().content())
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
