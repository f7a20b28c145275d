"""Ordinary programs do in a sandbox what they do outside."""

import subprocess
import sys

import pytest

from codeagent_eval.jobs.cancel import CancelToken
from tests.lab.sandbox.support import linux_only, run

pytestmark = linux_only
STDIN = "3 4\r\nnaïve 汉字 🙂\nlast"
POOL = """import multiprocessing
def square(n): return n * n
if __name__ == "__main__":
    with multiprocessing.get_context("{}").Pool(2) as pool: print(pool.map(square, range(5)))"""
PYTHON = {
    "stdin": "import sys; print(input(), ascii(sys.stdin.read()))",
    "stdin by name": "print(open('/dev/stdin', 'rb').read())",
    "stdin runs out": "while True: input()",
    "unicode": "open('汉.txt', 'w').write('é🙂'); print(open('汉.txt').read())",
    "threads": "import threading, time\nthreading.Thread(target=lambda: (time.sleep(0.02), print('late'))).start()",
    "many threads": "import threading\nall_in = threading.Barrier(301)\n"
    "for _ in range(300): threading.Thread(target=all_in.wait).start()\nall_in.wait()",
    "daemon thread": "import threading, time\nthreading.Thread(target=time.sleep, args=[170], daemon=True).start()",
    "subprocess": "import subprocess, sys\nprint(subprocess.check_output([sys.executable, '-Sc', 'print(6 * 7)']))\n"
    "print(subprocess.getstatusoutput('echo a | tr a b; exit 3'))",
    "fork pool": POOL.format("fork"),
    "spawn pool": POOL.format("spawn"),
    "forkserver pool": POOL.format("forkserver"),
    "executors": "from concurrent.futures import *\n"
    "for kind in ThreadPoolExecutor, ProcessPoolExecutor: print(list(kind(2).map(abs, [-1, -2])))",
    "asyncio": """import asyncio
async def main():
    server = await asyncio.start_server(lambda _, out: (out.write(b"hello"), out.close()), "127.0.0.1", 0)
    reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname())
    print(await reader.read(), await (await asyncio.create_subprocess_exec("true")).wait())
asyncio.run(main())""",
    "tempfile": "import tempfile, sqlite3\nwith tempfile.TemporaryDirectory() as folder:\n"
    "    print(sqlite3.connect(folder + '/db').execute('create table t (x)').fetchall())",
    "traceback": "def inner(): return 1 / 0\ntry: inner()\nexcept Exception as error: raise KeyError('k') from error",
    "syntax error": "def broken(:\n    pass",
    "warning": "import warnings; warnings.warn('careful')",
    "deep recursion": "def down(n): return n and down(n - 1)\nprint(down(995))",
    "exit code": "exit(7)",
    "exit message": "import sys; sys.exit('no good')",
    "signal": "import os; print('bye', flush=True); os.kill(os.getpid(), 15)",
    "alarm": "import signal, sys, time\nsignal.signal(signal.SIGALRM, lambda *_: sys.exit(4))\n"
    "signal.setitimer(signal.ITIMER_REAL, 0.01); time.sleep(170)",
    "at exit": "import atexit\nclass Last:\n    def __del__(self): print('gone')\n"
    "kept = Last(); atexit.register(print, 'exit'); print('no newline', end='')",
    "doctest and pickle": "import doctest, pickle\nclass A:\n    '''>>> 1 + 1\n    2'''\n"
    "print(tuple(doctest.testmod()), type(pickle.loads(pickle.dumps(A()))), __name__)",
    "missing file": "open('absent.txt')",
    "missing module": "import absent",
    "byte order mark": "\ufeffprint(1)\r\nprint(2)\r\n",
    "empty": "",
}
JAVASCRIPT = {
    "stdin": "console.log(JSON.stringify(require('fs').readFileSync(0, 'utf8')))",
    "readline": "require('readline').createInterface({input: process.stdin}).on('line', console.log)",
    "timers": "setTimeout(() => { console.error('late'); process.exitCode = 3 }, 10);"
    "Promise.resolve(1).then(console.log)",
    "worker": "const {Worker} = require('worker_threads'); new Worker('console.log(42)', {eval: true})",
    "subprocess": "console.log(require('child_process').execSync('echo a | tr a b').toString())",
    "stack": "function inner() { null.x }\ninner()",
    "missing file": "require('fs').readFileSync('absent.txt')",
    "module syntax": "import {sep} from 'path'; console.log(await Promise.resolve(sep))",
}
SHELL = {"pipeline": "sort | head -n 2; echo oops >&2; exit 5", "broken pipe": "yes | head -n 1"}
OUTSIDE = {"python": (sys.executable, "main.py"), "javascript": ("node", "main.js"), "shell": ("bash", "main.sh")}
CASES = {"python": PYTHON, "javascript": JAVASCRIPT, "shell": SHELL}


@pytest.mark.parametrize(("language", "name"), [(language, name) for language in CASES for name in CASES[language]])
def test_it_does_the_same_as_outside(sandbox, tmp_path, language, name):
    source, (command, script) = CASES[language][name], OUTSIDE[language]
    ran = run(sandbox, source, language, stdin=STDIN)
    (tmp_path / script).write_bytes(source.encode())
    outside = subprocess.run([command, tmp_path / script], input=STDIN.encode(), capture_output=True, cwd=tmp_path)
    stdout, stderr = (each.decode().replace(str(tmp_path), "/workspace") for each in (outside.stdout, outside.stderr))
    if "(node:" not in stderr:  # Node's warnings hold a process number.
        assert ran.stderr == stderr
    assert (ran.stdout, ran.exit_code, ran.stop, ran.reason) == (stdout, outside.returncode, None, "")


def test_it_records_what_happened(sandbox, backend):
    source = """import os, sys, time
print("out"); print("err", file=sys.stderr); os.write(3, b"verdict")
os.mkdir("made"); open("made/b.txt", "w").write("never closed"); open("a.txt", "w"); open("given.txt", "a")
held = b"x" * (60 * 2**20); del held
time.sleep(0.05); sys.exit(3)"""
    ran = run(sandbox, source, files={"given.txt": ""})
    assert (ran.stdout, ran.stderr, ran.report, ran.exit_code, ran.stop) == ("out\n", "err\n", "verdict", 3, None)
    assert (ran.backend, ran.sandbox_id, ran.files_created) == (backend.name, sandbox.id, ["a.txt", "made/b.txt"])
    assert ran.duration_ms >= 50
    assert 60 * 2**20 < ran.peak_memory_bytes < 100 * 2**20
    after = run(sandbox, "print(open('made/b.txt').read())")
    assert (after.stdout, after.files_created) == ("never closed\n", [])
    assert after.peak_memory_bytes < 40 * 2**20


def test_node_reports_apart_from_its_output(sandbox):
    ran = run(
        sandbox,
        "require('fs').writeSync(3, require('./lib/word'))",
        "javascript",
        files={"lib/word.js": "module.exports = 'verdict'"},
    )
    assert (ran.stdout, ran.report, ran.files_created) == ("", "verdict", [])


def test_given_files_can_be_imported_whatever_their_names(sandbox):
    files = {"main.py": "A = 1", "random.py": "B = 2", "string/__init__.py": "C = 3"}
    ran = run(sandbox, "import main, random, string; print(main.A, random.B, string.C)", files=files)
    assert (ran.stdout, ran.stderr) == ("1 2 3\n", "")


def test_text_that_is_not_unicode_is_replaced(sandbox):
    ran = run(sandbox, "import os; os.write(1, b'a\\xffb'); open(b'\\xff', 'w') # \ud83d", stdin="\ud83d")
    assert (ran.stdout, ran.files_created, ran.exit_code) == ("a\ufffdb", ["\ufffd"], 0)


def test_output_may_be_as_long_as_the_limit_while_input_is_still_coming(sandbox):
    text = "0123456789" * 50_000
    ran = run(sandbox, "cat", "shell", stdin=text, output_bytes=len(text))
    assert (ran.stdout == text, ran.stop) == (True, None)


def test_input_and_files_are_not_charged_as_memory(sandbox):
    text = "x" * (12 * 2**20)
    ran = run(sandbox, "print('small')", stdin=text, files={"data": text}, memory_mb=24)
    assert (ran.stdout, ran.stop) == ("small\n", None)


def test_a_program_that_catches_refusals_is_not_failed(sandbox, home, listener):
    source = f"""import socket, traceback
for attempt in (
    lambda: open("{home}/new", "w"), lambda: open("{home}/diary"), lambda: bytearray(2**40),
    lambda: socket.create_connection({listener.getsockname()}),
):
    try: attempt()
    except (OSError, MemoryError): traceback.print_exc(); print("refused")"""
    ran = run(sandbox, source)
    assert (ran.stdout, ran.exit_code, ran.stop) == ("refused\n" * 4, 0, None)
    assert run(sandbox, source + "\nassert 1 == 2").stop is None


def test_nor_is_one_in_javascript(sandbox, home):
    source = f"try {{ require('fs').writeFileSync('{home}/new', '') }} catch (error) {{ console.error(error) }}\n"
    ran = run(sandbox, source, "javascript")
    assert ("ENOENT" in ran.stderr, ran.exit_code, ran.stop) == (True, 0, None)
    assert run(sandbox, source + "throw new Error('wrong answer')", "javascript").stop is None


def test_a_child_that_ends_with_its_parent_is_not_left_behind(sandbox):
    source = "import os\nread, write = os.pipe()\nif not os.fork():\n    os.close(write); os.read(read, 1)"
    assert run(sandbox, source).stop is None


def test_only_the_given_variables_are_set(backend, monkeypatch, home):
    monkeypatch.setenv("SHOP_PASSWORD", "made-up")
    (home / ".profile").write_text("")
    fresh = backend.create(CancelToken())
    try:
        listed = run(fresh, "env; ls -A ~ >&2", "shell", environment={"GIVEN": "é"})
        zone = run(fresh, "import time; print(time.strftime('%Z'))", environment={"TZ": "JST-9"})
    finally:
        fresh.destroy()
    variables = dict(line.split("=", 1) for line in listed.stdout.splitlines())
    ours = {"PATH", "HOME", "TMPDIR", "PWD", "LANG", "PYTHONUTF8", "PYTHONHASHSEED", "PYTHONDONTWRITEBYTECODE"}
    assert variables.keys() - {"SHLVL", "_"} == {"GIVEN", *ours}
    assert (variables["GIVEN"], variables["HOME"], listed.stderr, zone.stdout) == ("é", "/tmp/home", "", "JST\n")


def test_the_apps_packages_are_out_of_reach(sandbox):
    assert "No module named 'msgspec'" in run(sandbox, "import msgspec").stderr
