"""Choosing a backend. Seatbelt and E2B cannot run here, so their tests go as far as the edge of each."""

import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import e2b
import pytest
from e2b.sandbox_sync.commands.command import Commands
from e2b.sandbox_sync.commands.command_handle import CommandHandle

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox import backends
from codeagent_eval.lab.sandbox.bubblewrap import Bubblewrap
from codeagent_eval.lab.sandbox.interface import NO_MOUNTS, SandboxError, Stop
from codeagent_eval.lab.sandbox.seatbelt import Seatbelt
from tests.lab.sandbox.support import linux_only, run

pytestmark = linux_only


def launcher(tmp_path, body):
    path = tmp_path / "launcher"
    path.write_text(f'#!/bin/sh\n[ "$1" = --help ] && exit\n{body}\n')
    path.chmod(0o755)
    return str(path)


def test_the_self_check_holds_here(backend):
    health = backend.health()
    assert (health.available, health.confines, list(health.checks.values())) == (True, True, [True] * 4)


@pytest.mark.parametrize("kind", [Bubblewrap, Seatbelt])
def test_a_launcher_that_confines_nothing_is_not_used(tmp_path, kind, monkeypatch):
    monkeypatch.setattr(kind, "parent_of_root", str(tmp_path))
    idle = kind(launcher=launcher(tmp_path, 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'))
    health = idle.health()
    assert (health.available, health.confines) == (False, False)
    assert not any(health.checks[f"Cannot {each}"] for each in ("write outside", "read outside", "connect"))
    with pytest.raises(SandboxError, match="does not confine programs here"):
        idle.create(CancelToken())


def test_a_launcher_that_fails_says_why(tmp_path):
    broken = Bubblewrap(launcher=launcher(tmp_path, "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"))
    assert "setting up uid map" in broken.problem()
    assert "user namespaces" in broken.problem()


@pytest.mark.parametrize(("system", "advice"), [("linux", "apt install bubblewrap"), ("win32", "Choose e2b")])
def test_with_no_backend_it_says_what_to_install(monkeypatch, system, advice):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "platform", system)
    with pytest.raises(SandboxError, match=advice):
        backends.choose()


def test_unconfined_programs_still_keep_to_their_limits(tmp_path):
    sandbox = backends.choose("unconfined").create(CancelToken())
    try:
        assert run(sandbox, f"open({str(tmp_path / 'out')!r}, 'w')\nwhile True: pass", seconds=0.5).stop is Stop.TIME
    finally:
        sandbox.destroy()
    assert (tmp_path / "out").exists()


def test_seatbelts_profile_denies_by_default_and_holds_no_path():
    root = '/tmp/odd") (allow default'
    _, flag, profile, *parameters = Seatbelt().wrapper(root, NO_MOUNTS)
    assert (flag, profile.splitlines()[1]) == ("-p", "(deny default)")
    assert "network" not in profile
    assert root not in profile
    assert f"-DROOT={root}" in parameters
    assert profile.count("(") == profile.count(")")
    assert [line for line in profile.splitlines() if "file-write*" in line] == [
        '(allow file-read* file-write* (subpath (param "ROOT")))'
    ]


def test_seatbelt_reads_apples_developer_tools_and_prefers_them_to_the_stubs(monkeypatch):
    tools = Path("/Library/Developer/CommandLineTools")
    monkeypatch.setattr("codeagent_eval.lab.sandbox.seatbelt.developer_folder", lambda: tools)
    _, _, profile, *parameters = Seatbelt().wrapper("/tmp/root", NO_MOUNTS)
    assert any(each.startswith("-DREAD_") and each.endswith(f"={tools}") for each in parameters)
    assert re.findall(r'mach-lookup \(global-name "(.+?)"', profile) == ["com.apple.system.opendirectoryd.libinfo"]
    path = Seatbelt().system_path()
    assert path.index("/opt/homebrew/bin") < path.index(f"{tools}/usr/bin") < path.index("/usr/bin")


@pytest.fixture
def cloud(monkeypatch):
    """E2B's classes, held to their real signatures, with the command run as a local process."""
    machine, commands = mock.create_autospec(e2b.Sandbox, instance=True), mock.create_autospec(Commands, instance=True)
    started, handle = [], mock.create_autospec(CommandHandle, instance=True)

    def start(command, **_):
        started.append(
            subprocess.Popen(["sh", "-c", command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        )
        handle.__iter__.return_value = (
            (each.decode(), None, None) for each in iter(lambda: started[0].stdout.read(7), b"")
        )
        return handle

    def create(**options):
        inspect.signature(real_create).bind(**options)
        machine.options = options
        return machine

    real_create, machine.commands = e2b.Sandbox.create, commands
    commands.run.side_effect = start
    commands.send_stdin.side_effect = lambda _, data: started[0].stdin.write(data)
    machine.kill = mock.Mock(side_effect=lambda **_: started[0].stdin.close())
    machine.set_timeout = mock.Mock()
    monkeypatch.setattr(e2b.Sandbox, "create", create)
    yield machine
    started[0].wait()
    started[0].stdout.close()


def test_e2b_is_called_as_its_sdk_is_declared(cloud):
    sandbox = backends.choose("e2b", "e2b_made_up_key").create(CancelToken())
    ran = run(sandbox, "print(input()[::-1])", stdin="é汉a")
    assert (ran.backend, ran.stdout, sandbox.reset()) == ("e2b", "a汉é\n", False)
    sandbox.destroy()
    assert (cloud.options["allow_internet_access"], cloud.options["api_key"]) == (False, "e2b_made_up_key")
    assert "e2b_made_up_key" not in cloud.commands.run.call_args.args[0]
    assert shlex.split(cloud.commands.run.call_args.args[0])[:3] == ["exec", "env", "-i"]
    # These take any keyword, so theirs are checked against the options that the SDK reads.
    known = e2b.ApiParams.__annotations__.keys() | inspect.signature(e2b.Sandbox._create).parameters.keys()
    assert cloud.options.keys() | cloud.kill.call_args.kwargs.keys() <= known
    inspect.signature(e2b.Sandbox.__dict__["set_timeout"].method).bind(cloud, *cloud.set_timeout.call_args.args)


def test_e2b_needs_a_key():
    with pytest.raises(SandboxError, match="E2B_API_KEY"):
        backends.choose("e2b")
