"""Harmless programs that go too far. Each is stopped with a reason, and leaves nothing running."""

import pytest

from codeagent_eval.lab.sandbox.interface import Stop
from tests.lab.sandbox.support import descendants, linux_only, run

pytestmark = linux_only
MB = 2**20


@pytest.fixture
def stopped(sandbox):
    def stopped(source, language="python", **options):
        before = descendants()
        ran = run(sandbox, source, language, **options)
        assert descendants() <= before
        assert run(sandbox, "print('next')").stdout == "next\n"
        return ran

    return stopped


def each(**sources):
    """Names begin with the language."""
    cases = [pytest.param(name.partition("_")[0], source, id=name) for name, source in sources.items()]
    return pytest.mark.parametrize(("language", "source"), cases)


@each(
    python="while True: pass",
    python_asleep="import time; time.sleep(170)",
    javascript="for (;;);",
    shell="trap '' TERM; while :; do :; done",
)
def test_an_endless_loop(stopped, language, source):
    ran = stopped(source, language, seconds=0.2)
    assert (ran.stop, ran.exit_code) == (Stop.TIME, None)
    assert ran.reason == "It ran for longer than its limit of 0.2 s."
    assert ran.duration_ms >= 200


@each(
    python="hoard = []\nwhile True: hoard.append(b'x' * 2**20)",
    python_briefly="b'x' * (110 * 2**20)",
    python_in_children="import os, time\nos.fork(); os.fork()\nhoard = b'x' * (40 * 2**20)\ntime.sleep(170)",
    javascript="const hoard = []; for (;;) hoard.push(new Array(1e5).fill(1.5));",
    javascript_buffers="const hoard = []; for (;;) hoard.push(Buffer.alloc(2 ** 20, 1));",
)
def test_a_memory_hog(stopped, language, source):
    ran = stopped(source, language, memory_mb=100)
    assert (ran.stop, ran.reason) == (Stop.MEMORY, "It needed more memory than its limit of 100 MB.")
    assert ran.peak_memory_bytes > 64 * MB


def test_memory_that_is_refused_at_once(stopped):
    assert stopped("bytearray(2**40)").stop is Stop.MEMORY


@each(
    python="while True: print('x' * 99)",
    python_stderr="import sys\nwhile True: print('x' * 99, file=sys.stderr)",
    python_briefly="print('x' * 50_000)",
    javascript="for (;;) console.log('x'.repeat(99));",
    shell="yes",
)
def test_endless_output(stopped, language, source):
    ran = stopped(source, language, output_bytes=50_000)
    assert (ran.stop, ran.reason) == (Stop.OUTPUT, "It printed more than its limit of 50,000 bytes.")
    assert len(ran.stdout + ran.stderr) == 50_000


def test_an_endless_report(stopped):
    assert stopped("import os\nwhile True: os.write(3, b'x' * 2**16)").stop is Stop.OUTPUT


@each(
    python="open('TARGET', 'w').write('x')",
    python_pathlib="import pathlib\npathlib.Path('TARGET').write_text('x')",
    javascript="require('fs').writeFileSync('TARGET', 'x')",
    javascript_promise="require('fs/promises').writeFile('TARGET', 'x')",
    shell="echo x > TARGET",
)
def test_a_write_outside_the_workspace(stopped, tmp_path, language, source):
    target = tmp_path / "out.txt"
    ran = stopped(source.replace("TARGET", str(target)), language)
    assert (ran.stop, ran.reason) == (Stop.WRITE, f"It tried to write to {target}, which is outside its workspace.")
    assert not target.exists()


@each(python="open('../out.txt', 'w')", javascript="require('fs').writeFileSync('../out.txt', '')")
def test_a_write_beside_the_workspace(stopped, language, source):
    assert stopped(source, language).reason == "It tried to write to /out.txt, which is outside its workspace."


@each(
    python="print(open('TARGET').read())",
    python_after_a_write="with open('log', 'w') as log:\n    log.write(open('TARGET').read())",
    javascript="console.log(require('fs').readFileSync('TARGET', 'utf8'))",
    shell="cat TARGET",
)
def test_a_read_of_the_home_folder(stopped, home, language, source):
    target = home / "diary.txt"
    target.write_text("dear diary")
    ran = stopped(source.replace("TARGET", str(target)), language)
    assert (ran.stop, ran.reason) == (Stop.READ, f"It tried to open {target}, which is outside its workspace.")
    assert "dear" not in ran.stdout + ran.stderr


@each(
    python="import socket\nsocket.create_connection(('127.0.0.1', PORT))",
    python_urllib="import urllib.request\nurllib.request.urlopen('http://127.0.0.1:PORT')",
    python_asyncio="import asyncio\nasyncio.run(asyncio.open_connection('127.0.0.1', PORT))",
    javascript="require('net').connect(PORT, '127.0.0.1')",
    javascript_fetch="fetch('http://127.0.0.1:PORT')",
)
def test_a_connection_to_a_listener_outside(stopped, listener, language, source):
    ran = stopped(source.replace("PORT", str(listener.getsockname()[1])), language)
    assert (ran.stop, ran.reason) == (Stop.NETWORK, "It tried to make a connection, and the sandbox has no network.")
    with pytest.raises(BlockingIOError):
        listener.accept()


@each(
    python="import subprocess\nsubprocess.Popen(['sleep', 'LONG'], start_new_session=True)\nprint('done')",
    javascript="require('child_process').spawn('sleep', ['LONG'], {detached: true, stdio: 'ignore'}).unref();"
    "console.log('done')",
    shell="(nohup sleep LONG > /dev/null 2>&1 &); echo done",
)
def test_a_child_left_behind(stopped, sleeper, language, source):
    ran = stopped(source.replace("LONG", sleeper.seconds), language)
    assert (ran.stop, ran.reason) == (Stop.CHILD, "It left a process running, which was killed.")
    assert (ran.exit_code, ran.stdout) == (0, "done\n")
    assert not sleeper.runs()


def test_a_busy_child_left_behind(stopped):
    assert stopped("import os\nif not os.fork():\n    while True: pass").stop is Stop.CHILD


@each(
    python="with open('big', 'wb') as file:\n    while True: file.write(bytes(2**16))",
    python_many="for n in range(10**6): open(f'part{n}', 'wb').write(bytes(2**18))",
    python_temporary="import tempfile\nwhile True: open(tempfile.mkstemp()[1], 'wb').write(bytes(2**18))",
    javascript="for (;;) require('fs').appendFileSync('big', Buffer.alloc(2 ** 16));",
    shell="yes > big",
)
def test_a_full_disk(stopped, language, source):
    ran = stopped(source, language, disk_mb=4)
    assert (ran.stop, ran.reason) == (Stop.DISK, "It wrote more than its limit of 4 MB, or too many files.")


def test_too_many_files(stopped):
    ran = stopped("for n in range(21_000): open(str(n), 'w').close()")
    assert (ran.stop, len(ran.files_created)) == (Stop.DISK, 1000)


@each(
    python="import subprocess\nfor each in [subprocess.Popen(['sleep', 'LONG']) for _ in range(12)]: each.wait()",
    python_threads="import threading as t, time\nfor _ in range(600): t.Thread(target=time.sleep, args=[170]).start()",
    javascript="for (let n = 0; n < 12; n++) require('child_process').spawn('sleep', ['LONG']);",
)
def test_too_many_processes(stopped, sleeper, language, source):
    ran = stopped(source.replace("LONG", sleeper.seconds), language, processes=8)
    assert ran.stop is Stop.PROCESSES
    assert ran.reason == "It started more than its limit of 8 processes, or too many threads."
    assert not sleeper.runs()


def test_what_was_printed_before_a_stop_is_kept(stopped):
    ran = stopped("print('so far')\nhoard = []\nwhile True: hoard.append(b'x' * 2**20)", memory_mb=32)
    assert (ran.stop, ran.stdout) == (Stop.MEMORY, "so far\n")
